// Remarks as one bitstream file. Each unit is mapped to records that number its own strings, and
// the finish step renumbers them into one string table.
#include "analysis/stats/analysis.h"
#include "analysis/stats/remarks/bitstream_writer.h"
#include "analysis/stats/remarks/walk.h"

static const Parameter parameters[] = {REMARK_FILTER_PARAMETERS};

// A mapped row is a record of a remark block, under its code, or one of these.
enum {
  ROW_UNIT,   // A unit begins, and numbers its strings from 0.
  ROW_STRING, // The unit's next string.
  ROW_END,    // Of a remark.
};

enum { ROW_CODE, ROW_TEXT, ROW_OPERANDS };
enum { ROW_SIZE = ROW_OPERANDS + REMARK_RECORD_MAX_OPERANDS };
static const Column row_columns[ROW_SIZE] = {
    COLUMN("code", UNSIGNED, KEY, "What the row is"),
    COLUMN("text", TEXT, KEY, "A string"),
    COLUMN("operand0", UNSIGNED, KEY, "A record's operand"),
    COLUMN("operand1", UNSIGNED, KEY, "A record's operand"),
    COLUMN("operand2", UNSIGNED, KEY, "A record's operand"),
    COLUMN("operand3", UNSIGNED, KEY, "A record's operand"),
    COLUMN("operand4", UNSIGNED, KEY, "A record's operand"),
};

// The operands from `first` up to `end` are numbers of strings.
static const struct {
  size_t first;
  size_t end;
} string_operands[] = {[RECORD_REMARK_HEADER] = {1, 4},
                       [RECORD_REMARK_LOCATION] = {0, 1},
                       [RECORD_LOCATED_ARGUMENT] = {0, 3},
                       [RECORD_ARGUMENT] = {0, 2}};

typedef struct {
  Mapping *mapping;
  Interner *strings;
} Recorder;

typedef struct {
  uint64_t items[REMARK_RECORD_MAX_OPERANDS];
} Operands;

static void put_row(Recorder *recorder, unsigned code, Text text, Operands operands) {
  Value row[ROW_SIZE] = {value_unsigned(code), value_text(text)};
  for (size_t i = 0; i < COUNT_OF(operands.items); i++)
    row[ROW_OPERANDS + i] = value_unsigned(operands.items[i]);
  map_row(recorder->mapping, row);
}

static bool number_string(Recorder *recorder, Text text, size_t *number, Error *error) {
  size_t known = recorder->strings->keys.count;
  if (!interner_add(recorder->strings, text, number, error))
    return false;
  if (*number == known)
    put_row(recorder, ROW_STRING, text, (Operands){0});
  return true;
}

static bool record_argument(Recorder *recorder, const RemarkArgument *argument, Error *error) {
  const RemarkLocation *location = &argument->location;
  size_t key = 0;
  size_t value = 0;
  size_t file = 0;
  if (!number_string(recorder, argument->key, &key, error) ||
      !number_string(recorder, argument->value, &value, error) ||
      (location->present && !number_string(recorder, location->file, &file, error)))
    return false;
  if (location->present)
    put_row(recorder, RECORD_LOCATED_ARGUMENT, TEXT(""),
            (Operands){{key, value, file, location->line, location->column}});
  else
    put_row(recorder, RECORD_ARGUMENT, TEXT(""), (Operands){{key, value}});
  return true;
}

// Strings are numbered in the order that llvm-remarkutil yaml2bitstream meets them.
static bool record_remark(void *context, const Remark *remark, Error *error) {
  Recorder *recorder = context;
  const RemarkLocation *location = &remark->location;
  size_t pass = 0;
  size_t name = 0;
  size_t function = 0;
  size_t file = 0;
  if (!number_string(recorder, remark->pass, &pass, error) ||
      !number_string(recorder, remark->name, &name, error) ||
      !number_string(recorder, remark->function, &function, error) ||
      (location->present && !number_string(recorder, location->file, &file, error)))
    return false;
  put_row(recorder, RECORD_REMARK_HEADER, TEXT(""),
          (Operands){{remark->type, name, pass, function}});
  if (location->present)
    put_row(recorder, RECORD_REMARK_LOCATION, TEXT(""),
            (Operands){{file, location->line, location->column}});
  if (remark->has_hotness)
    put_row(recorder, RECORD_REMARK_HOTNESS, TEXT(""), (Operands){{remark->hotness}});
  for (size_t i = 0; i < remark->argument_count; i++)
    if (!record_argument(recorder, &remark->arguments[i], error))
      return false;
  put_row(recorder, ROW_END, TEXT(""), (Operands){0});
  return true;
}

static bool has_nul(Text text) {
  return text.size && memchr(text.data, '\0', text.size);
}

static bool file_has_nul(const RemarkLocation *location) {
  return location->present && has_nul(location->file);
}

// A NUL ends each string of the table.
static const char *obstacle(const Remark *remark) {
  bool found = has_nul(remark->pass) || has_nul(remark->name) || has_nul(remark->function) ||
               file_has_nul(&remark->location);
  for (size_t i = 0; !found && i < remark->argument_count; i++) {
    const RemarkArgument *argument = &remark->arguments[i];
    found = has_nul(argument->key) || has_nul(argument->value) || file_has_nul(&argument->location);
  }
  return found ? "a NUL byte" : NULL;
}

static bool map(Mapping *mapping, Error *error) {
  static const RemarkFormat format = {obstacle, record_remark, "a bitstream file"};
  SCOPED(interner_free) Interner strings = {0};
  Recorder recorder = {mapping, &strings};
  put_row(&recorder, ROW_UNIT, TEXT(""), (Operands){0});
  return conversion_map(mapping, &format, &recorder, error);
}

typedef struct {
  Finishing *finishing;
  RemarkWriter writer;
  Interner strings;
  ARRAY(size_t) numbers; // In `strings`, of the current unit's.
} Joiner;

static void joiner_free(Joiner *joiner) {
  buffer_free(&joiner->writer.out);
  interner_free(&joiner->strings);
  array_free(&joiner->numbers);
}

static bool flush(Joiner *joiner, Error *error) {
  Buffer *out = &joiner->writer.out;
  if (!buffer_check(out, error))
    return false;
  finish_bytes(joiner->finishing, buffer_text(out));
  out->size = 0;
  return true;
}

static bool join_record(Joiner *joiner, const Value *row, Error *error) {
  uint64_t code = row[ROW_CODE].natural;
  if (code < RECORD_REMARK_HEADER || code > RECORD_ARGUMENT)
    return FAIL(error, ERROR_STORE_DAMAGED, "a stored remark has an unknown record");
  uint64_t operands[REMARK_RECORD_MAX_OPERANDS];
  for (size_t i = 0; i < COUNT_OF(operands); i++)
    operands[i] = row[ROW_OPERANDS + i].natural;
  for (size_t i = string_operands[code].first; i < string_operands[code].end; i++) {
    if (operands[i] >= joiner->numbers.count)
      return FAIL(error, ERROR_STORE_DAMAGED, "a stored remark has an unknown string");
    operands[i] = joiner->numbers.items[operands[i]];
  }
  if (code == RECORD_REMARK_HEADER)
    remark_writer_begin_remark(&joiner->writer);
  remark_writer_record(&joiner->writer, (unsigned)code, operands);
  return true;
}

static bool join_row(Joiner *joiner, const Value *row, Error *error) {
  size_t number = 0;
  switch (row[ROW_CODE].natural) {
  case ROW_UNIT:
    joiner->numbers.count = 0;
    return true;
  case ROW_STRING:
    return interner_add(&joiner->strings, row[ROW_TEXT].text, &number, error) &&
           ARRAY_PUSH(&joiner->numbers, number, error);
  case ROW_END:
    remark_writer_end_remark(&joiner->writer);
    return joiner->writer.out.size < 32 * KIB || flush(joiner, error);
  default:
    return join_record(joiner, row, error);
  }
}

static bool finish(Finishing *finishing, Error *error) {
  SCOPED(joiner_free) Joiner joiner = {.finishing = finishing};
  remark_writer_start(&joiner.writer);
  for (const Value *row; (row = finish_next(finishing));)
    if (!join_row(&joiner, row, error))
      return false;
  remarks_warn(finishing, finishing->settings);
  // LLVM takes zero bytes for a file with no remarks, and refuses a container that has none.
  if (joiner.strings.keys.count == 0)
    return true;
  return remark_writer_end(&joiner.writer, &joiner.strings, error) && flush(&joiner, error);
}

ANALYSIS(remarks_bitstream) = {
    .name = "remarks_bitstream",
    .version = 1,
    .help = "The optimization remarks of all the inputs that pass the filters, as one bitstream "
            "file for LLVM 22. It replaces llvm-remarkutil filter and yaml2bitstream.",
    .parameters = PARAMETERS_OF(parameters),
    .mapped_columns = SCHEMA_OF(row_columns),
    .media_type = "application/octet-stream",
    .plan = {.reads = READS_REMARKS, .cost = 4, .prepare = remark_filter_as_settings},
    .map = map,
    .finish = finish,
};
