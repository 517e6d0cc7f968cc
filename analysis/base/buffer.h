// Growing bytes. A failed allocation is sticky: append freely, then call buffer_check once.
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/text.h"

typedef struct {
  char *data;
  size_t size;
  size_t capacity;
  bool failed;
} Buffer;

void buffer_free(Buffer *buffer);
char *buffer_grow(Buffer *buffer, size_t extra);

// Room for `extra` bytes at the end, or NULL. The caller adds what it wrote to `size`.
static inline char *buffer_reserve(Buffer *buffer, size_t extra) {
  return extra < buffer->capacity - buffer->size ? buffer->data + buffer->size
                                                 : buffer_grow(buffer, extra);
}

static inline void buffer_append(Buffer *buffer, Text text) {
  char *end = text.size ? buffer_reserve(buffer, text.size) : NULL;
  if (end) {
    memcpy(end, text.data, text.size);
    buffer->size += text.size;
  }
}

static inline void buffer_append_byte(Buffer *buffer, char byte) {
  buffer_append(buffer, (Text){&byte, 1});
}

// Writes each `quote` in the text twice, as CSV and YAML escape it.
void buffer_append_doubling(Buffer *buffer, Text text, char quote);
void buffer_append_unsigned(Buffer *buffer, uint64_t value);
void buffer_append_integer(Buffer *buffer, int64_t value);
void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

static inline Text buffer_text(const Buffer *buffer) {
  return buffer->data ? (Text){buffer->data, buffer->size} : TEXT("");
}

MUST_CHECK static inline bool buffer_check(const Buffer *buffer, Error *error) {
  return !buffer->failed || FAIL_MEMORY(error);
}

// The contents with a NUL after them, until the next append. It does buffer_check's job too.
MUST_CHECK const char *buffer_string(Buffer *buffer, Error *error);
