#include "analysis/stats/remarks/named_columns.h"

static const char *unique_name(const NamedColumns *named, Text wanted, Arena *arena, Error *error) {
  const char *name = arena_string(arena, wanted, error);
  size_t number = 0;
  if (name && schema_has(named->fixed, name))
    do
      name = arena_printf(arena, error, "%s_", name);
    while (name && interner_find(named->names, text_of(name), &number));
  return name;
}

static bool check_count(const NamedColumns *named, Error *error) {
  size_t count = named->names->keys.count;
  size_t limit = SCHEMA_MAX_COLUMNS - named->fixed.count;
  return count <= limit ||
         FAIL(error, ERROR_ANALYSIS_FAILED,
              "the remarks name %zu columns, and the limit is %zu; pick fewer keys or remarks",
              count, limit);
}

Column *finish_named_columns(Finishing *finishing, NamedColumns named, Error *error) {
  size_t count = named.names->keys.count;
  size_t width = named.fixed.count + count;
  Column *columns =
      check_count(&named, error) ? ARENA_NEW(finishing->arena, Column, width, error) : NULL;
  if (!columns)
    return NULL;
  for (size_t i = 0; i < named.fixed.count; i++)
    columns[i < named.position ? i : i + count] = named.fixed.columns[i];
  for (size_t i = 0; i < count; i++) {
    const char *name = unique_name(&named, named.names->keys.items[i], finishing->arena, error);
    if (!name)
      return NULL;
    columns[named.position + i] = (Column)COLUMN(name, INTEGER, SUM, named.help);
  }
  finish_columns(finishing, (Schema){columns, width});
  return columns;
}
