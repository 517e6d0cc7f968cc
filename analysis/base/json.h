// What jansson lacks: strings of any bytes, and failures as an Error.
#pragma once

#include "analysis/base/arena.h"

#ifdef __SANITIZE_THREAD__
// jansson counts references atomically, but first looks at the count with a plain read. A line in
// the suppressions would miss the reports in which ThreadSanitizer has lost that read's stack.
struct json_t;
__attribute__((no_sanitize("thread"))) static inline struct json_t *json_incref(struct json_t *);
__attribute__((no_sanitize("thread"))) static inline void json_decref(struct json_t *);
#endif

#include <jansson.h>

// For SCOPED(json_release) json_t *value.
static inline void json_release(json_t **value) {
  json_decref(*value);
  *value = NULL;
}

// A loop over an array, or over nothing for anything else: JSON_EACH(item, array) { ... }
#define JSON_EACH(item, array)                                                                     \
  for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0)                     \
    for (json_t * (item) = NULL; ((item) = json_array_get(array, item##_index)); item##_index++)

// An object's member; "" or 0 if there is no such object or member.
static inline const char *json_string_at(const json_t *object, const char *key) {
  const char *string = json_string_value(json_object_get(object, key));
  return string ? string : "";
}

static inline json_int_t json_integer_at(const json_t *object, const char *key) {
  return json_integer_value(json_object_get(object, key));
}

// A string of escaped bytes (see escape.h). NULL when out of memory, which json_pack passes on.
json_t *json_bytes(Text bytes);
// The reverse, with a NUL after the bytes. A value that is no string is an error.
MUST_CHECK bool json_to_bytes(const json_t *string, Arena *arena, Text *bytes, Error *error);

// json_pack, for documents of the project's own making.
MUST_CHECK json_t *json_build(Error *error, const char *format, ...);
// json_unpack for the same. "I" also fills a uint64_t or an int64_t, and "b" needs an int.
MUST_CHECK bool json_read(const json_t *value, Error *error, const char *format, ...);
// Makes the arena release `value`, which may be the NULL of a failed constructor, and returns it.
MUST_CHECK json_t *json_adopt(Arena *arena, json_t *value, Error *error);
// These take over `value`, which may be the NULL of a failed constructor.
MUST_CHECK bool json_put(json_t *object, const char *key, json_t *value, Error *error);
MUST_CHECK bool json_push(json_t *array, json_t *value, Error *error);

// A mistake is ERROR_BAD_JSON, with its line and column. A BOM is allowed; a repeated key is not.
MUST_CHECK json_t *json_parse(Text text, Error *error);
// Compact text, in the arena.
MUST_CHECK const char *json_print(const json_t *value, Arena *arena, Error *error);

// {"code": ..., "message": ...}
json_t *json_of_error(const Error *error);
void json_to_error(const json_t *document, Error *error);
