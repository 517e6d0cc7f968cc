#include "analysis/worker/warnings.h"

#include <inttypes.h>

enum { MOST_WARNINGS = 100 };

void warnings_free(Warnings *warnings) {
  interner_free(&warnings->kept);
}

void warnings_add(Warnings *warnings, Text warning) {
  size_t number = 0;
  Error unused;
  bool kept = warnings->kept.keys.count < MOST_WARNINGS
                  ? interner_add(&warnings->kept, warning, &number, &unused)
                  : interner_find(&warnings->kept, warning, &number);
  warnings->left_out += !kept;
}

void warnings_add_all(Warnings *warnings, const Warnings *more) {
  for (size_t i = 0; i < more->kept.keys.count; i++)
    warnings_add(warnings, more->kept.keys.items[i]);
  warnings->left_out += more->left_out;
}

json_t *warnings_to_json(const Warnings *warnings) {
  SCOPED(json_release) json_t *list = json_array();
  for (size_t i = 0; i < warnings->kept.keys.count; i++)
    if (json_array_append_new(list, json_bytes(warnings->kept.keys.items[i])) != 0)
      return NULL;
  uint64_t rest = warnings->left_out;
  if (rest && json_array_append_new(list, json_sprintf("and %" PRIu64 " more warning%s", rest,
                                                       rest == 1 ? "" : "s")) != 0)
    return NULL;
  return json_incref(list);
}
