#include "analysis/worker/fields.h"

#include "analysis/base/file.h"

#include <fcntl.h>

bool field_given(const json_t *object, const char *key) {
  const json_t *value = json_object_get(object, key);
  return value && !json_is_null(value);
}

bool field_number(const json_t *object, const char *key, uint64_t *number, Error *error) {
  const json_t *value = json_object_get(object, key);
  if (!json_is_integer(value) || json_integer_value(value) < 0)
    return FAIL(error, ERROR_INTERNAL, "the task's '%s' is not a count", key);
  *number = (uint64_t)json_integer_value(value);
  return true;
}

static bool read_string(const json_t *value, const char *key, Arena *arena, const char **string,
                        Error *error) {
  Text bytes;
  if (!json_to_bytes(value, arena, &bytes, error))
    return FAIL_WITHIN(error, "the task's '%s'", key);
  *string = bytes.data;
  return true;
}

bool field_string(const json_t *object, const char *key, Arena *arena, const char **string,
                  Error *error) {
  return read_string(json_object_get(object, key), key, arena, string, error);
}

bool field_strings(const json_t *object, const char *key, Arena *arena, const char *const **strings,
                   size_t *count, Error *error) {
  const json_t *array = json_object_get(object, key);
  *count = json_array_size(array);
  const char **items = ARENA_NEW(arena, const char *, *count, error);
  if (!items)
    return false;
  for (size_t i = 0; i < *count; i++)
    if (!read_string(json_array_get(array, i), key, arena, &items[i], error))
      return false;
  *strings = items;
  return true;
}

bool field_extent(const json_t *object, Arena *arena, Extent *extent, Error *error) {
  *extent = (Extent){0};
  return field_string(object, "path", arena, &extent->path, error) &&
         field_number(object, "offset", &extent->offset, error) &&
         field_number(object, "size", &extent->size, error);
}

bool field_open_section(const json_t *task, const char *key, Arena *arena, Section *section,
                        Error *error) {
  Extent extent;
  if (!field_extent(json_object_get(task, key), arena, &extent, error))
    return false;
  *section = (Section){file_open_to_read(arena, extent.path, error), extent.offset, extent.size};
  return section->file >= 0;
}

int field_open_output(const json_t *task, int flags, Arena *arena, Error *error) {
  const char *path = NULL;
  if (!field_string(task, "output", arena, &path, error))
    return -1;
  int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC | flags, 0600);
  if (file < 0)
    FAIL_SYSTEM(error, "cannot write %s", path);
  return file;
}
