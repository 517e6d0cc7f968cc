// A column of any table has grown, in one row or in total.
#include "analysis/gate/check.h"
#include "analysis/gate/needs.h"
#include "analysis/names/demangle.h"
#include "analysis/names/stable_name.h"

// The rows that differ at most in their line and column, which move.
typedef struct {
  double value[SIDE_COUNT];
  bool has_value[SIDE_COUNT];
  bool is_null_in_base; // Unknown, whereas a row that the base lacks is 0 there.
  const Value *head_row;
  bool is_new; // Its function or module is not in the base.
} Figure;

typedef struct {
  Check *check;
  TablePair pair;
  Interner keys;
  ARRAY(Figure) figures;
  Buffer key;
} Growth;

static void growth_free(Growth *growth) {
  table_pair_free(&growth->pair);
  interner_free(&growth->keys);
  array_free(&growth->figures);
  buffer_free(&growth->key);
}

static Location location_of(const Table *table, const Value *row) {
  Identity identity = table_identity(table, row);
  return (Location){identity.function, identity.file, table_line(table, row),
                    identity.file.size ? identity.file : identity.module, TEXT("")};
}

static bool is_locating(const Table *table, size_t column) {
  for (ColumnMeaning meaning = 0; meaning < MEANS_COUNT; meaning++)
    if (table->locating[meaning] == column)
      return true;
  return false;
}

// Appends the keys that neither the identity nor the position covers, as words.
static void append_other_keys(Buffer *out, const Table *table, const Value *row,
                              void (*append_symbol)(Buffer *, Text)) {
  for (size_t i = 0; i < table->schema.count; i++) {
    const Column *column = &table->schema.columns[i];
    if (column->merge != MERGE_KEY || row[i].is_null || is_locating(table, i))
      continue;
    buffer_printf(out, ", %s ", column->name);
    if (type_is_text(column->type))
      (column->type == TYPE_SYMBOL ? append_symbol : buffer_append)(out, row[i].text);
    else
      buffer_append_integer(out, row[i].integer);
  }
}

static void merge(Figure *figure, Side side, const Column *column, const Value *cell) {
  double value = column->type == TYPE_REAL       ? cell->real
                 : column->type == TYPE_UNSIGNED ? (double)cell->natural
                                                 : (double)cell->integer;
  double *merged = &figure->value[side];
  if (column->merge == MERGE_SUM)
    *merged += value;
  else if (!figure->has_value[side] ||
           (column->merge == MERGE_MIN ? value < *merged : value > *merged))
    *merged = value;
  figure->has_value[side] = true;
}

static bool add_row(Growth *growth, Side side, size_t index, size_t column, Error *error) {
  const Table *table = &growth->pair.tables[side];
  const Value *row = table->rows.items[index];
  const Pairs *pairs = &growth->pair.identities.pairs;
  size_t subject = growth->pair.subjects[side].items[index];
  bool on_total = growth->check->rule->on_total;
  if (!scope_covers(growth->check, side, location_of(table, row)))
    return true;
  growth->key.size = 0;
  if (!on_total) {
    key_append_number(&growth->key, pairs_shared_number(pairs, side, subject));
    append_other_keys(&growth->key, table, row, stable_symbol_append);
  }
  size_t number = 0;
  if (!buffer_check(&growth->key, error) ||
      !interner_add(&growth->keys, buffer_text(&growth->key), &number, error) ||
      (number == growth->figures.count && !ARRAY_PUSH(&growth->figures, (Figure){0}, error)))
    return false;
  Figure *figure = &growth->figures.items[number];
  if (side == SIDE_HEAD && !figure->head_row) {
    figure->head_row = row;
    figure->is_new = !on_total && pairs->partner[side][subject] == NO_PARTNER;
  }
  // A column that only the other build has is 0 here.
  if (column == NO_COLUMN)
    figure->has_value[side] = true;
  else if (!row[column].is_null)
    merge(figure, side, &table->schema.columns[column], &row[column]);
  else if (side == SIDE_BASE)
    figure->is_null_in_base = true;
  return true;
}

static bool gather(Growth *growth, Error *error) {
  if (!tables_pair(&growth->pair, error))
    return false;
  for (Side side = 0; side < SIDE_COUNT; side++) {
    size_t column = table_column(&growth->pair.tables[side], growth->check->rule->column);
    for (size_t i = 0; i < growth->pair.tables[side].rows.count; i++)
      if (!add_row(growth, side, i, column, error))
        return false;
  }
  return true;
}

static bool report(Growth *growth, const Figure *figure, Error *error) {
  const Rule *rule = growth->check->rule;
  const Table *table = &growth->pair.tables[SIDE_HEAD];
  Finding finding = {rule, .weight = figure->value[SIDE_HEAD] - figure->value[SIDE_BASE]};
  Buffer *subject = &growth->key;
  subject->size = 0;
  if (!rule->on_total) {
    finding.location = location_of(table, figure->head_row);
    Text module = table_identity(table, figure->head_row).module;
    if (finding.location.file.size == 0 && module.size)
      buffer_printf(subject, ", module %.*s", TEXT_ARGS(module));
    append_other_keys(subject, table, figure->head_row, demangle_append);
  }
  const char *keys = buffer_string(subject, error);
  if (keys)
    verdict_find(growth->check->verdict, finding, "%s%s of %s grew from %.15g to %.15g%s%s",
                 rule->on_total ? "the total " : "", rule->column, rule->type,
                 figure->value[SIDE_BASE], figure->value[SIDE_HEAD], *keys ? " for" : "",
                 *keys ? keys + 1 : "");
  return keys != NULL;
}

static bool judge(Growth *growth, Error *error) {
  Check *check = growth->check;
  bool went_missing =
      growth->pair.tables[SIDE_BASE].rows.count && !growth->pair.tables[SIDE_HEAD].rows.count;
  for (size_t i = 0; i < growth->figures.count; i++) {
    const Figure *figure = &growth->figures.items[i];
    if (!figure->head_row || figure->is_new)
      continue;
    went_missing |= figure->has_value[SIDE_BASE] && !figure->has_value[SIDE_HEAD];
    if (!figure->has_value[SIDE_HEAD] || (figure->is_null_in_base && !figure->has_value[SIDE_BASE]))
      continue;
    check->outcome = RULE_JUDGED;
    if (rule_is_exceeded(check->rule, figure->value[SIDE_BASE], figure->value[SIDE_HEAD]) &&
        !report(growth, figure, error))
      return false;
  }
  if (went_missing)
    verdict_problem(check->verdict, check->rule,
                    "%s: the head lacks values of %s in %s that the base has. Build both with the "
                    "same flags, such as -fsave-optimization-record, and send the same files",
                    check->rule->label, check->rule->column, check->rule->type);
  return true;
}

bool check_column_growth(Check *check, Error *error) {
  SCOPED(growth_free) Growth growth = {.check = check};
  const Table *tables = growth.pair.tables;
  for (Side side = 0; side < SIDE_COUNT; side++)
    if (!table_load(check->sides[side], check->rule->type, &growth.pair.tables[side],
                    &check->verdict->failure))
      return error_check(&check->verdict->failure, error);
  // Why a result is missing has been said already.
  if (tables[SIDE_BASE].schema.count == 0 || tables[SIDE_HEAD].schema.count == 0)
    return true;
  bool in_base = table_column(&tables[SIDE_BASE], check->rule->column) != NO_COLUMN;
  if (!rule_check_column(check->rule, tables[in_base ? SIDE_BASE : SIDE_HEAD].schema, error) ||
      !gather(&growth, error) || !judge(&growth, error))
    return false;
  scope_report(check, "row");
  return true;
}
