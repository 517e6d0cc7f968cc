#include "analysis/base/text.h"

#include <ctype.h>
#include <strings.h>

int text_compare(Text a, Text b) {
  size_t shared = smaller(a.size, b.size);
  int order = shared ? memcmp(a.data, b.data, shared) : 0;
  return order ? order : (a.size > b.size) - (a.size < b.size);
}

bool text_equal_in_any_case(Text a, Text b) {
  return a.size == b.size && (a.size == 0 || strncasecmp(a.data, b.data, a.size) == 0);
}

bool text_is_among(Text text, const char *const *words) {
  while (*words && !text_is(text, *words))
    words++;
  return *words != NULL;
}

bool text_contains(Text text, Text part) {
  return part.size == 0 ||
         (text.size >= part.size && memmem(text.data, text.size, part.data, part.size));
}

static bool is_space(char c) {
  return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

Text text_trim(Text text) {
  size_t begin = 0;
  size_t end = text.size;
  while (begin < end && is_space(text.data[begin]))
    begin++;
  while (end > begin && is_space(text.data[end - 1]))
    end--;
  return text_slice(text, begin, end);
}

Text text_without_bom(Text text) {
  text_consume(&text, TEXT("\xEF\xBB\xBF"));
  return text;
}

Text text_basename(Text path) {
  const char *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;
  return slash ? text_from(path, (size_t)(slash - path.data) + 1) : path;
}

Text text_dirname(Text path) {
  size_t name_size = text_basename(path).size;
  return text_slice(path, 0, name_size < path.size ? path.size - name_size - 1 : 0);
}

bool text_next(Text *rest, char separator, Text *piece) {
  if (rest->size == 0)
    return false;
  const char *found = memchr(rest->data, separator, rest->size);
  size_t size = found ? (size_t)(found - rest->data) : rest->size;
  *piece = (Text){rest->data, size};
  *rest = text_from(*rest, size + 1);
  return true;
}

bool text_to_unsigned(Text text, uint64_t *value) {
  uint64_t number = 0;
  for (size_t i = 0; i < text.size; i++) {
    unsigned digit = (unsigned char)text.data[i] - (unsigned)'0';
    if (digit > 9 || __builtin_mul_overflow(number, 10, &number) ||
        __builtin_add_overflow(number, digit, &number))
      return false;
  }
  *value = number;
  return text.size > 0;
}

bool text_to_integer(Text text, int64_t *value) {
  bool negative = text_consume(&text, TEXT("-"));
  uint64_t magnitude = 0;
  if (!text_to_unsigned(text, &magnitude) || magnitude > (uint64_t)INT64_MAX + negative)
    return false;
  *value = (int64_t)(negative ? 0 - magnitude : magnitude);
  return true;
}

bool text_to_flag(Text text, bool *value) {
  static const char *const spellings[] = {"0", "1", "false", "true", "no", "yes", "off", "on"};
  for (size_t i = 0; i < COUNT_OF(spellings); i++) {
    if (text_equal_in_any_case(text, text_of(spellings[i]))) {
      *value = i % 2;
      return true;
    }
  }
  return false;
}

size_t text_character_size(Text text) {
  if (text.size == 0)
    return 0;
  const unsigned char *bytes = (const unsigned char *)text.data;
  if (bytes[0] < 0x80)
    return 1;
  size_t size = bytes[0] >= 0xF0 ? 4 : 2 + (bytes[0] >= 0xE0);
  if (bytes[0] < 0xC2 || bytes[0] > 0xF4 || text.size < size)
    return 0;
  uint32_t point = bytes[0] & (0x7FU >> size);
  for (size_t i = 1; i < size; i++) {
    if ((bytes[i] & 0xC0) != 0x80)
      return 0;
    point = point << 6 | (bytes[i] & 0x3FU);
  }
  static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
  bool surrogate = point >= 0xD800 && point <= 0xDFFF;
  return point >= lowest[size] && point <= 0x10FFFF && !surrogate ? size : 0;
}

bool text_is_utf8(Text text) {
  for (size_t size = 0; (size = text_character_size(text)) > 0;)
    text = text_from(text, size);
  return text.size == 0;
}

enum { LONGEST_COMPARED = 64 };

static size_t edit_distance(Text a, Text b) {
  size_t row[LONGEST_COMPARED + 1];
  for (size_t j = 0; j <= b.size; j++)
    row[j] = j;
  for (size_t i = 0; i < a.size; i++) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size; j++) {
      bool differ = tolower((unsigned char)a.data[i]) != tolower((unsigned char)b.data[j]);
      size_t best = smaller(diagonal + differ, smaller(row[j], row[j + 1]) + 1);
      diagonal = row[j + 1];
      row[j + 1] = best;
    }
  }
  return row[b.size];
}

void nearest_offer(Nearest *nearest, const char *candidate) {
  size_t distance = edit_distance(text_slice(nearest->wanted, 0, LONGEST_COMPARED),
                                  text_slice(text_of(candidate), 0, LONGEST_COMPARED));
  if (!nearest->best || distance < nearest->distance) {
    nearest->best = candidate;
    nearest->distance = distance;
  }
}

Text text_from_part(Text text, Text part) {
  const char *found = text.size ? memmem(text.data, text.size, part.data, part.size) : NULL;
  return found ? text_from(text, (size_t)(found - text.data)) : TEXT("");
}

Text text_before_part(Text text, Text part) {
  return text_slice(text, 0, text.size - text_from_part(text, part).size);
}
