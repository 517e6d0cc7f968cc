// A borrowed run of bytes. It need not be UTF-8, and need not end in NUL.
#pragma once

#include "analysis/base/common.h"

#include <string.h>

typedef struct {
  const char *data;
  size_t size;
} Text;

// A static table needs the first form, since a compound literal is no constant.
#define TEXT_INITIALIZER(literal) {"" literal, sizeof(literal) - 1}
#define TEXT(literal) ((Text)TEXT_INITIALIZER(literal))
// The arguments for "%.*s" in a message, cut so that the rest of the message still fits.
#define TEXT_ARGS(text) (int)smaller((text).size, 300), (text).size ? (text).data : ""

static inline Text text_of(const char *string) {
  return (Text){string, strlen(string)};
}

static inline bool text_equal(Text a, Text b) {
  return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool text_is(Text text, const char *string) {
  return text_equal(text, text_of(string));
}

// The bytes from `begin` up to `end`; both are clamped to the text.
static inline Text text_slice(Text text, size_t begin, size_t end) {
  end = smaller(end, text.size);
  return begin < end ? (Text){text.data + begin, end - begin} : TEXT("");
}

static inline Text text_from(Text text, size_t begin) {
  return text_slice(text, begin, text.size);
}

static inline bool text_starts_with(Text text, Text prefix) {
  return text_equal(text_slice(text, 0, prefix.size), prefix);
}

static inline bool text_ends_with(Text text, Text suffix) {
  return text.size >= suffix.size && text_equal(text_from(text, text.size - suffix.size), suffix);
}

// Removes the prefix if the text has it.
static inline bool text_consume(Text *text, Text prefix) {
  if (!text_starts_with(*text, prefix))
    return false;
  *text = text_from(*text, prefix.size);
  return true;
}

// Moves `size` bytes from the start of `rest` to `taken`, if there are that many.
MUST_CHECK static inline bool text_take(Text *rest, size_t size, Text *taken) {
  if (size > rest->size)
    return false;
  *taken = text_slice(*rest, 0, size);
  *rest = text_from(*rest, size);
  return true;
}

// Bytewise order, as memcmp.
int text_compare(Text a, Text b);
// Of ASCII letters.
bool text_equal_in_any_case(Text a, Text b);
// `words` ends with NULL.
bool text_is_among(Text text, const char *const *words);
bool text_contains(Text text, Text part);
// From the first `part` on, or empty if there is none.
Text text_from_part(Text text, Text part);
// Up to the first `part`, or all of the text if there is none.
Text text_before_part(Text text, Text part);
// Without spaces, tabs and line ends on either side.
Text text_trim(Text text);
Text text_without_bom(Text text);
// What follows the last slash.
Text text_basename(Text path);
// What comes before it. Empty if there is none.
Text text_dirname(Text path);
// Takes the piece up to the next separator off `rest`. False once `rest` is empty.
bool text_next(Text *rest, char separator, Text *piece);

// Decimal, with nothing around it. False if the text is no number or is out of range.
MUST_CHECK bool text_to_unsigned(Text text, uint64_t *value);
MUST_CHECK bool text_to_integer(Text text, int64_t *value);
// Takes 1, true, yes, on and their opposites, in any case.
MUST_CHECK bool text_to_flag(Text text, bool *value);

// The size of the UTF-8 character that `text` starts with, or 0 if it starts with none.
size_t text_character_size(Text text);
bool text_is_utf8(Text text);

// Finds the candidate that is closest to a misspelt name: offer each, then read `best`.
typedef struct {
  Text wanted;
  const char *best;
  size_t distance;
} Nearest;

void nearest_offer(Nearest *nearest, const char *candidate);
