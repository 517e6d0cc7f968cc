// Parses a remark in the one layout that LLVM writes, 16 bytes at a time. It looks at every byte,
// and declines anything unusual: the general parser then reads it, or names the damage.
#include "analysis/read/remark_yaml_parsers.h"
#include "analysis/read/yaml_chunk.h"

// Inlining keeps the cursor in registers, and turns each literal into a few word compares.
#define INLINE static inline __attribute__((always_inline))

typedef struct {
  const char *at;
  const char *limit; // From any place before it, MARGIN bytes can be read.
  char *unquoted;
  const char *unquoted_end;
} Reading;

// What stops a run of text, besides a control character.
typedef enum { STOP_AT_QUOTE, STOP_AT_COLON, STOP_AT_FLOW_MARK } Stop;

// LLVM pads a key and its colon to this width, or else puts one space after them.
enum { KEY_WIDTH = 17 };

// No step reads further ahead than this, so one comparison of pointers makes a step safe. A remark
// that ends within this many bytes of the text's end may be declined.
enum { MARGIN = 32 };

// In branches that it guesses to be rare, GCC calls memcmp for any size but that of a word.
INLINE bool has_literal(const char *at, Text literal) {
  size_t word = literal.size >= 8 ? 8 : literal.size >= 4 ? 4 : smaller(literal.size, 2);
#pragma GCC unroll 4
  for (size_t done = 0; done < literal.size; done += word) {
    size_t offset = smaller(done, literal.size - word);
    if (memcmp(at + offset, literal.data + offset, word) != 0)
      return false;
  }
  return true;
}

INLINE bool take(Reading *reading, Text literal) {
  if (literal.size > MARGIN || reading->at >= reading->limit || !has_literal(reading->at, literal))
    return false;
  reading->at += literal.size;
  return true;
}

INLINE unsigned stop_bits(Chunk chunk, Stop stop) {
  ChunkMatches matches = chunk <= 0x1F;
  if (stop == STOP_AT_QUOTE)
    return chunk_bits(matches | (chunk == '\''));
  matches |= (chunk == ':') | (chunk == '#');
  if (stop == STOP_AT_FLOW_MARK) {
    Chunk braces = chunk | ('{' - '[');
    matches |= (chunk == ',') | (braces == '{') | (braces == '}');
  }
  return chunk_bits(matches);
}

// On success the cursor is on the byte that stopped the run, and the one after it can be read.
INLINE bool take_run(Reading *reading, Stop stop, Text *run) {
  for (const char *at = reading->at; at < reading->limit; at += CHUNK_SIZE) {
    unsigned bits = stop_bits(chunk_load(at), stop);
    if (bits) {
      *run = yaml_span(reading->at, at + __builtin_ctz(bits));
      reading->at += run->size;
      return true;
    }
  }
  return false;
}

// Text that starts with a byte that means nothing to YAML, and has no space at its end.
INLINE bool take_plain(Reading *reading, Stop stop, Text *text) {
  if (!take_run(reading, stop, text))
    return false;
  char first = text->data[0];
  bool safe = (first >= 'a' && first <= 'z') || (first >= 'A' && first <= 'Z') || first == '_' ||
              (first >= '.' && first <= '9') || first == '(' || first == '$';
  return safe && reading->at[-1] != ' ';
}

// With the cursor on the first of two quotes, and `text` holding what came before them.
INLINE bool take_doubled_quotes(Reading *reading, Text *text) {
  const char *begin = reading->unquoted;
  for (Text run = *text; *reading->at == '\'';) {
    if (run.size >= (size_t)(reading->unquoted_end - reading->unquoted))
      return false;
    memcpy(reading->unquoted, run.data, run.size + 1);
    reading->unquoted += run.size;
    if (!take(reading, TEXT("''"))) {
      *text = yaml_span(begin, reading->unquoted);
      return true;
    }
    reading->unquoted++;
    if (!take_run(reading, STOP_AT_QUOTE, &run))
      return false;
  }
  return false;
}

INLINE bool take_scalar(Reading *reading, Stop stop, Text *text) {
  if (take(reading, TEXT("'")))
    return take_run(reading, STOP_AT_QUOTE, text) &&
           (reading->at[1] != '\'' || take_doubled_quotes(reading, text)) &&
           take(reading, TEXT("'"));
  if (take(reading, TEXT("\"\\n\""))) {
    *text = TEXT("\n");
    return true;
  }
  return take_plain(reading, stop, text);
}

INLINE bool take_last_scalar(Reading *reading, Text *text) {
  return take_scalar(reading, STOP_AT_COLON, text) && take(reading, TEXT("\n"));
}

INLINE bool take_number(Reading *reading, uint64_t *number) {
  enum { DIGITS_THAT_ALWAYS_FIT = 19 };
  const char *begin = reading->at;
  if (begin >= reading->limit)
    return false;
  const char *limit = begin + DIGITS_THAT_ALWAYS_FIT;
  uint64_t value = 0;
  for (; reading->at < limit && *reading->at >= '0' && *reading->at <= '9'; reading->at++)
    value = value * 10 + (uint64_t)(*reading->at - '0');
  *number = value;
  return reading->at != begin;
}

// LLVM breaks a long location after a comma, and lines the rest up under "File".
INLINE bool take_comma(Reading *reading, Text line_break) {
  if (!take(reading, TEXT(", ")))
    return false;
  take(reading, line_break);
  return true;
}

INLINE bool take_any_location(Reading *reading, Text opening, Text line_break,
                              RemarkLocation *location) {
  location->present = take(reading, opening);
  return !location->present ||
         (take_scalar(reading, STOP_AT_FLOW_MARK, &location->file) &&
          take_comma(reading, line_break) && take(reading, TEXT("Line: ")) &&
          take_number(reading, &location->line) && take_comma(reading, line_break) &&
          take(reading, TEXT("Column: ")) && take_number(reading, &location->column) &&
          take(reading, TEXT(" }\n")));
}

INLINE bool take_key(Reading *reading, Text *key) {
  if (take(reading, TEXT("String:          "))) {
    *key = TEXT("String");
    return true;
  }
  if (!take_plain(reading, STOP_AT_COLON, key) || text_equal(*key, TEXT("DebugLoc")))
    return false;
  if (key->size + 2 >= KEY_WIDTH)
    return take(reading, TEXT(": "));
  // The colon and its padding are in the chunk that take_plain has found to be readable.
  unsigned spaces = chunk_bits(chunk_load(key->data + 1) == ' ');
  unsigned padding = 0xFFFFU >> key->size << key->size;
  bool padded = *reading->at == ':' && (spaces & padding) == padding;
  reading->at = key->data + KEY_WIDTH;
  return padded;
}

INLINE bool take_argument(Reading *reading, RemarkArgument *argument) {
  return take_key(reading, &argument->key) && take_last_scalar(reading, &argument->value) &&
         take_any_location(reading, TEXT("    DebugLoc:        { File: "),
                           TEXT("\n                       "), &argument->location);
}

INLINE bool take_any_arguments(Reading *reading, ParsedRemark *parsed) {
  parsed->arguments.count = 0;
  if (!take(reading, TEXT("Args:\n")))
    return true;
  if (parsed->drops_arguments) {
    // Nothing reads `dropped`, so the compiler keeps the checks and leaves out the decoding.
    for (RemarkArgument dropped; take(reading, TEXT("  - "));)
      if (!take_argument(reading, &dropped))
        return false;
    return true;
  }
  size_t count = 0;
  for (; take(reading, TEXT("  - ")); count++)
    if (count == parsed->arguments.capacity ||
        !take_argument(reading, &parsed->arguments.items[count]))
      return false;
  parsed->arguments.count = count;
  return true;
}

INLINE bool take_any_hotness(Reading *reading, Remark *remark) {
  remark->has_hotness = take(reading, TEXT("Hotness:         "));
  return !remark->has_hotness ||
         (take_number(reading, &remark->hotness) && take(reading, TEXT("\n")));
}

INLINE bool take_tag(Reading *reading, RemarkType *type) {
  if (!take(reading, TEXT("--- !")))
    return false;
  // Nearly all remarks have one of these three tags.
  *type = take(reading, TEXT("Missed\n"))     ? REMARK_MISSED
          : take(reading, TEXT("Analysis\n")) ? REMARK_ANALYSIS
          : take(reading, TEXT("Passed\n"))   ? REMARK_PASSED
                                              : REMARK_UNKNOWN;
  if (*type != REMARK_UNKNOWN)
    return true;
  Text tag;
  if (!take_run(reading, STOP_AT_COLON, &tag))
    return false;
  *type = remark_type_tagged(tag);
  return *type != REMARK_UNKNOWN && take(reading, TEXT("\n"));
}

size_t remark_yaml_parse_quickly(Text text, ParsedRemark *parsed) {
  if (text.size < MARGIN)
    return 0;
  Reading reading = {text.data, text.data + text.size - MARGIN, parsed->unquoted,
                     parsed->unquoted + sizeof parsed->unquoted};
  Remark *remark = &parsed->remark;
  bool whole =
      take_tag(&reading, &remark->type) && take(&reading, TEXT("Pass:            ")) &&
      take_last_scalar(&reading, &remark->pass) && take(&reading, TEXT("Name:            ")) &&
      take_last_scalar(&reading, &remark->name) &&
      take_any_location(&reading, TEXT("DebugLoc:        { File: "), TEXT("\n                   "),
                        &remark->location) &&
      take(&reading, TEXT("Function:        ")) && take_last_scalar(&reading, &remark->function) &&
      take_any_hotness(&reading, remark) && take_any_arguments(&reading, parsed) &&
      take(&reading, TEXT("...\n"));
  return whole ? (size_t)(reading.at - text.data) : 0;
}
