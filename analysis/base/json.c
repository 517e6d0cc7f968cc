#include "analysis/base/json.h"

#include "analysis/base/escape.h"

#include <stdlib.h>

json_t *json_bytes(Text bytes) {
  SCOPED(buffer_free) Buffer escaped = {0};
  escape_bytes(&escaped, bytes);
  return escaped.failed ? NULL : json_stringn_nocheck(buffer_text(&escaped).data, escaped.size);
}

static Text string_text(const json_t *string) {
  return (Text){json_string_value(string), json_string_length(string)};
}

bool json_to_bytes(const json_t *string, Arena *arena, Text *bytes, Error *error) {
  if (!json_is_string(string))
    return FAIL(error, ERROR_INTERNAL, "a JSON string is missing");
  SCOPED(buffer_free) Buffer unescaped = {0};
  unescape_bytes(&unescaped, string_text(string));
  *bytes = buffer_text(&unescaped);
  return buffer_check(&unescaped, error) && arena_keep(arena, bytes, error);
}

json_t *json_build(Error *error, const char *format, ...) {
  json_error_t cause;
  va_list arguments;
  va_start(arguments, format);
  json_t *value = json_vpack_ex(&cause, 0, format, arguments);
  va_end(arguments);
  if (!value)
    FAIL(error, ERROR_INTERNAL, "cannot build JSON: %s", cause.text);
  return value;
}

bool json_read(const json_t *value, Error *error, const char *format, ...) {
  json_error_t cause;
  va_list arguments;
  va_start(arguments, format);
  int status = json_vunpack_ex((json_t *)value, &cause, 0, format, arguments);
  va_end(arguments);
  return status == 0 || FAIL(error, ERROR_INTERNAL, "%s", cause.text);
}

static void release_value(void *value) {
  json_decref(value);
}

json_t *json_adopt(Arena *arena, json_t *value, Error *error) {
  return (value || FAIL_MEMORY(error)) && arena_adopt(arena, value, release_value, error) ? value
                                                                                          : NULL;
}

bool json_put(json_t *object, const char *key, json_t *value, Error *error) {
  return json_object_set_new(object, key, value) == 0 || FAIL_MEMORY(error);
}

bool json_push(json_t *array, json_t *value, Error *error) {
  return json_array_append_new(array, value) == 0 || FAIL_MEMORY(error);
}

json_t *json_parse(Text text, Error *error) {
  json_error_t cause;
  text = text_without_bom(text);
  json_t *value = json_loadb(text.size ? text.data : "", text.size, JSON_REJECT_DUPLICATES, &cause);
  if (!value)
    FAIL(error, ERROR_BAD_JSON, "bad JSON at line %d, column %d: %s", cause.line, cause.column,
         cause.text);
  return value;
}

const char *json_print(const json_t *value, Arena *arena, Error *error) {
  char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
  if (!text) {
    FAIL_MEMORY(error);
    return NULL;
  }
  return arena_adopt(arena, text, free, error) ? text : NULL;
}

json_t *json_of_error(const Error *error) {
  return json_pack("{s:s, s:o}", "code", error_code_name(error->code), "message",
                   json_bytes(text_of(error->message)));
}

void json_to_error(const json_t *document, Error *error) {
  const char *code = json_string_value(json_object_get(document, "code"));
  SCOPED(buffer_free) Buffer message = {0};
  unescape_bytes(&message, string_text(json_object_get(document, "message")));
  error_set(error, error_code_named(code ? code : ""), "%.*s",
            (int)smaller(message.size, sizeof error->message), buffer_text(&message).data);
}
