#include "analysis/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void buffer_free(Buffer *buffer) {
  free(buffer->data);
  *buffer = (Buffer){0};
}

char *buffer_grow(Buffer *buffer, size_t extra) {
  bool fits = extra < SIZE_MAX / 4 && buffer->capacity < SIZE_MAX / 4;
  size_t capacity = larger(larger(buffer->size + extra + 1, buffer->capacity * 2), 256);
  char *data = fits ? realloc(buffer->data, capacity) : NULL;
  if (!data) {
    buffer->failed = true;
    return NULL;
  }
  buffer->data = data;
  buffer->capacity = capacity;
  return data + buffer->size;
}

void buffer_append_doubling(Buffer *buffer, Text text, char quote) {
  for (const char *found; text.size && (found = memchr(text.data, quote, text.size));) {
    size_t size = (size_t)(found - text.data) + 1;
    buffer_append(buffer, text_slice(text, 0, size));
    buffer_append_byte(buffer, quote);
    text = text_from(text, size);
  }
  buffer_append(buffer, text);
}

// Most of a CSV is numbers, and this is several times faster than printf.
void buffer_append_unsigned(Buffer *buffer, uint64_t value) {
  size_t digits = 1;
  for (uint64_t rest = value; rest >= 10; rest /= 10)
    digits++;
  char *end = buffer_reserve(buffer, digits);
  if (!end)
    return;
  buffer->size += digits;
  for (; digits > 0; value /= 10)
    end[--digits] = (char)('0' + value % 10);
}

void buffer_append_integer(Buffer *buffer, int64_t value) {
  if (value < 0)
    buffer_append_byte(buffer, '-');
  buffer_append_unsigned(buffer, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
  for (size_t needed = 128; buffer_reserve(buffer, needed);) {
    size_t room = buffer->capacity - buffer->size;
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(buffer->data + buffer->size, room, format, arguments);
    va_end(arguments);
    if (size < 0)
      break;
    needed = (size_t)size;
    if (needed < room) {
      buffer->size += needed;
      return;
    }
  }
  buffer->failed = true;
}

const char *buffer_string(Buffer *buffer, Error *error) {
  char *end = buffer_reserve(buffer, 1);
  if (!buffer_check(buffer, error) || !end)
    return NULL;
  *end = '\0';
  return buffer->data;
}
