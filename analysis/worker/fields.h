// Reads the members of a task. A missing or mistyped one is the daemon's fault: ERROR_INTERNAL.
#pragma once

#include "analysis/base/json.h"
#include "analysis/input/listing.h"
#include "analysis/table/row_file.h"

// True if the member is there and is not null.
bool field_given(const json_t *object, const char *key);

MUST_CHECK bool field_number(const json_t *object, const char *key, uint64_t *number, Error *error);
// Strings are unescaped into the arena.
MUST_CHECK bool field_string(const json_t *object, const char *key, Arena *arena,
                             const char **string, Error *error);
// A missing array is an empty one.
MUST_CHECK bool field_strings(const json_t *object, const char *key, Arena *arena,
                              const char *const **strings, size_t *count, Error *error);
// The object's "path", "offset" and "size".
MUST_CHECK bool field_extent(const json_t *object, Arena *arena, Extent *extent, Error *error);

// Opens the extent in a member, until the arena is freed.
MUST_CHECK bool field_open_section(const json_t *task, const char *key, Arena *arena,
                                   Section *section, Error *error);
// Opens the file that the task names as "output", with open's `flags` added. -1 on failure.
MUST_CHECK int field_open_output(const json_t *task, int flags, Arena *arena, Error *error);
