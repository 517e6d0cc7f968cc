#include "analysis/compare/columns.h"

#include "analysis/base/interner.h"

static const struct {
  const char *name;
  Role role;
} places[] = {{"project", ROLE_PROJECT}, {"module", ROLE_MODULE},     {"file", ROLE_FILE},
              {"Source", ROLE_FILE},     {"function", ROLE_FUNCTION}, {"line", ROLE_LINE},
              {"column", ROLE_COLUMN},   {"site", ROLE_SITE}};

// They quote paths and lines, which change when nothing else does.
static const char *const comments[] = {"reasons",      "advice",        "source_filename",
                                       "first_module", "first_project", NULL};

static Role place_role(const Column *column) {
  for (size_t i = 0; i < COUNT_OF(places); i++)
    if (strcmp(column->name, places[i].name) == 0 &&
        type_is_text(column->type) == (places[i].role < ROLE_LINE) && column->merge != MERGE_SUM)
      return places[i].role;
  return ROLE_KEY;
}

static Role value_role(const Column *column) {
  Text name = text_of(column->name);
  if (column->type == TYPE_REAL)
    return ROLE_RATIO;
  if (column->merge == MERGE_SUM)
    return ROLE_SUM;
  if (place_role(column) != ROLE_KEY || column->type == TYPE_PROSE || column->type == TYPE_SYMBOL ||
      text_is_among(name, comments) || text_ends_with(name, TEXT("_site")))
    return ROLE_COMMENT;
  return column->type == TYPE_TEXT || column->type == TYPE_BOOLEAN ? ROLE_LABEL : ROLE_LEVEL;
}

static bool has_site_key(Schema schema) {
  for (size_t i = 0; i < schema.count; i++)
    if (schema.columns[i].merge == MERGE_KEY && place_role(&schema.columns[i]) == ROLE_SITE)
      return true;
  return false;
}

static void assign_roles(Columns *columns, Column *all) {
  // A site's number shifts with every site before it, so what describes it must identify it.
  bool by_site = has_site_key(columns->schema);
  size_t first_symbol = NO_COLUMN;
  for (Role role = 0; role < ROLE_KEY; role++)
    columns->with_role[role] = NO_COLUMN;
  for (size_t i = 0; i < columns->schema.count; i++) {
    if (by_site && all[i].merge == MERGE_SAME)
      all[i].merge = MERGE_KEY;
    Role role = all[i].merge == MERGE_KEY ? place_role(&all[i]) : value_role(&all[i]);
    if (role < ROLE_KEY && columns->with_role[role] != NO_COLUMN)
      role = ROLE_KEY;
    if (role < ROLE_KEY)
      columns->with_role[role] = i;
    if (role == ROLE_KEY && all[i].type == TYPE_SYMBOL && first_symbol == NO_COLUMN)
      first_symbol = i;
    columns->roles[i] = role;
  }
  if (columns->with_role[ROLE_FUNCTION] == NO_COLUMN && first_symbol != NO_COLUMN) {
    columns->with_role[ROLE_FUNCTION] = first_symbol;
    columns->roles[first_symbol] = ROLE_FUNCTION;
  }
}

static size_t append(Columns *columns, Column *all, Column column) {
  size_t i = columns->schema.count++;
  all[i] = column;
  columns->source[SIDE_BASE][i] = columns->source[SIDE_HEAD][i] = NO_COLUMN;
  return i;
}

static bool fail_unlike(const char *name, Error *error) {
  return FAIL(error, ERROR_BAD_PARAMETER,
              "the results cannot be compared, as they do not agree on the column '%s'. Run both "
              "with the same parameters; input=REF needs no second upload",
              name);
}

static bool gather(const Schema tables[SIDE_COUNT], Columns *columns, Column *all, Error *error) {
  SCOPED(interner_free) Interner names = {0};
  for (Side side = 0; side < SIDE_COUNT; side++)
    for (size_t i = 0, number = 0; i < tables[side].count; i++) {
      Column column = tables[side].columns[i];
      if (column.type == TYPE_BOOLEAN && column.merge == MERGE_SUM)
        column.type = TYPE_INTEGER;
      if (!interner_add(&names, text_of(column.name), &number, error))
        return false;
      if (number == columns->schema.count)
        append(columns, all, column);
      if (all[number].type != column.type || all[number].merge != column.merge)
        return fail_unlike(column.name, error);
      columns->source[side][number] = i;
    }
  for (size_t i = 0; i < columns->schema.count; i++)
    if (all[i].merge == MERGE_KEY &&
        (columns->source[SIDE_BASE][i] == NO_COLUMN || columns->source[SIDE_HEAD][i] == NO_COLUMN))
      return fail_unlike(all[i].name, error);
  return true;
}

static bool has_sums(Schema schema) {
  for (size_t i = 0; i < schema.count; i++)
    if (schema.columns[i].merge == MERGE_SUM)
      return true;
  return false;
}

bool columns_unite(const Schema tables[SIDE_COUNT], Columns *columns, Arena *arena, Error *error) {
  size_t most = tables[SIDE_BASE].count + tables[SIDE_HEAD].count + 1;
  Column *all = ARENA_NEW(arena, Column, most, error);
  *columns = (Columns){.schema = {all, 0}, .row_count = NO_COLUMN};
  if (!all || !(columns->roles = ARENA_NEW(arena, Role, most, error)) ||
      !(columns->source[SIDE_BASE] = ARENA_NEW(arena, size_t, most, error)) ||
      !(columns->source[SIDE_HEAD] = ARENA_NEW(arena, size_t, most, error)) ||
      !gather(tables, columns, all, error))
    return false;
  if (!has_sums(columns->schema))
    columns->row_count = append(columns, all, (Column)COLUMN("rows", INTEGER, SUM, ""));
  assign_roles(columns, all);
  return true;
}

bool columns_have_hashes(const Columns *columns) {
  for (size_t i = 0; i < columns->schema.count; i++) {
    Text name = text_of(columns->schema.columns[i].name);
    if (columns->roles[i] == ROLE_LABEL &&
        (text_ends_with(name, TEXT("_hashes")) || text_is(name, "fingerprint")))
      return true;
  }
  return false;
}
