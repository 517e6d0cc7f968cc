// Pairs a comparison's rows: by function, then by the other keys, then by position.
#include "analysis/compare/comparison.h"
#include "analysis/compare/identity.h"
#include "analysis/compare/positions.h"
#include "analysis/names/stable_name.h"
#include "analysis/table/encoding.h"

#include <xxhash.h>

typedef struct {
  const Comparison *comparison;
  Identities identities;
  Positions positions[SIDE_COUNT]; // `group` is at first the number of the row's identity.
  Interner groups;
  Buffer key;
} Pairing;

static void pairing_free(Pairing *pairing) {
  identities_free(&pairing->identities);
  array_free(&pairing->positions[SIDE_BASE]);
  array_free(&pairing->positions[SIDE_HEAD]);
  interner_free(&pairing->groups);
  buffer_free(&pairing->key);
}

// Empty or 0 if the table has no such column, or the cell is null.
static Value cell(const Columns *columns, const Value *row, ColumnMeaning meaning) {
  size_t i = columns->locating[meaning];
  return i == NO_COLUMN || row[i].is_null ? (Value){0} : row[i];
}

static bool take_last_number(Text *text, uint64_t *number) {
  const char *colon = text->size ? memrchr(text->data, ':', text->size) : NULL;
  if (!colon || !text_to_unsigned(text_from(*text, (size_t)(colon - text->data) + 1), number))
    return false;
  text->size = (size_t)(colon - text->data);
  return true;
}

// Some tables have FILE:LINE:COLUMN in one cell.
static void split_location(Text *file, Position *position) {
  Text rest = *file;
  Position found = *position;
  if (take_last_number(&rest, &found.column) && take_last_number(&rest, &found.line)) {
    *file = rest;
    *position = found;
  }
}

static uint64_t content_of(Pairing *pairing, Schema schema, const Value *row) {
  pairing->key.size = 0;
  for (size_t i = 0; i < schema.count; i++)
    if (comparison_counts(pairing->comparison, i))
      value_encode(&pairing->key, schema.columns[i].type, &row[i]);
  return XXH3_64bits(buffer_text(&pairing->key).data, pairing->key.size);
}

static bool identify(Pairing *pairing, Side side, const Value *row, Error *error) {
  const Columns *columns = &pairing->comparison->columns;
  Identity identity = {cell(columns, row, MEANS_PROJECT).text,
                       cell(columns, row, MEANS_MODULE).text, cell(columns, row, MEANS_FILE).text,
                       cell(columns, row, MEANS_FUNCTION).text};
  ColumnMeaning within_line =
      columns->locating[MEANS_COLUMN] == NO_COLUMN ? MEANS_SITE : MEANS_COLUMN;
  Position position = {.line = cell(columns, row, MEANS_LINE).natural,
                       .column = cell(columns, row, within_line).natural,
                       .content =
                           content_of(pairing, pairing->comparison->sides[side].schema, row)};
  if (columns->locating[MEANS_LINE] == NO_COLUMN)
    split_location(&identity.file, &position);
  return buffer_check(&pairing->key, error) &&
         identities_add(&pairing->identities, side, identity, position.content, &position.group,
                        error) &&
         ARRAY_PUSH(&pairing->positions[side], position, error);
}

static void append_key(Buffer *key, ColumnType type, const Value *value) {
  if (value->is_null || (type != TYPE_SYMBOL && type != TYPE_PROSE)) {
    value_encode(key, type, value);
    return;
  }
  size_t start = key->size;
  (type == TYPE_SYMBOL ? stable_symbol_append : stable_prose_append)(key, value->text);
  key_append_number(key, key->size - start);
}

static bool group(Pairing *pairing, Side side, const Value *row, Position *position, Error *error) {
  const Columns *columns = &pairing->comparison->columns;
  Buffer *key = &pairing->key;
  key->size = 0;
  key_append_number(key, pairs_shared_number(&pairing->identities.pairs, side, position->group));
  for (size_t i = 0; i < columns->schema.count; i++)
    if (columns->uses[i] == USE_KEY)
      append_key(key, columns->schema.columns[i].type, &row[i]);
  return buffer_check(key, error) &&
         interner_add(&pairing->groups, buffer_text(key), &position->group, error);
}

bool comparison_pair(Comparison *comparison, Error *error) {
  SCOPED(pairing_free) Pairing pairing = {.comparison = comparison};
  for (Side side = 0; side < SIDE_COUNT; side++)
    for (size_t i = 0; i < comparison->sides[side].rows.count; i++)
      if (!identify(&pairing, side, comparison->sides[side].rows.items[i], error))
        return false;
  if (!identities_pair(&pairing.identities, error))
    return false;
  for (Side side = 0; side < SIDE_COUNT; side++)
    for (size_t i = 0; i < pairing.positions[side].count; i++)
      if (!group(&pairing, side, comparison->sides[side].rows.items[i],
                 &pairing.positions[side].items[i], error))
        return false;
  return positions_pair(pairing.positions, &comparison->pairs, &comparison->arena, error);
}
