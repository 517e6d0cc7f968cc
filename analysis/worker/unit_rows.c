#include "analysis/worker/unit_rows.h"

enum { EXTENT_PATH, EXTENT_STAMP, EXTENT_OFFSET, EXTENT_SIZE, EXTENT_COLUMN_COUNT };

enum {
  UNIT_PROJECT,
  UNIT_MODULE,
  UNIT_KIND,
  UNIT_CONTINUES,
  UNIT_BEGIN,
  UNIT_END,
  UNIT_LINES_BEFORE,
  UNIT_CACHED,
  UNIT_FAILURE_CODE,
  UNIT_FAILURE_MESSAGE,
  UNIT_PAGED,
  UNIT_PROVENANCE,
  UNIT_STREAM = UNIT_PROVENANCE + PROVENANCE_COUNT
};

enum {
  UNIT_COMPANION = UNIT_STREAM + EXTENT_COLUMN_COUNT,
  UNIT_COLUMN_COUNT = UNIT_COMPANION + EXTENT_COLUMN_COUNT
};

static const Column unit_columns[UNIT_COLUMN_COUNT] = {
    {.name = "project"},
    {.name = "module"},
    {.name = "kind", .type = TYPE_UNSIGNED},
    {.name = "continues", .type = TYPE_BOOLEAN},
    {.name = "begin", .type = TYPE_UNSIGNED},
    {.name = "end", .type = TYPE_UNSIGNED},
    {.name = "lines_before", .type = TYPE_UNSIGNED},
    {.name = "cached", .type = TYPE_BOOLEAN},
    {.name = "failure_code"},
    {.name = "failure_message"},
    {.name = "paged"},
    {.name = "language"},
    {.name = "license"},
    {.name = "package"},
    {.name = "stream_path"},
    {.name = "stream_stamp", .type = TYPE_UNSIGNED},
    {.name = "stream_offset", .type = TYPE_UNSIGNED},
    {.name = "stream_size", .type = TYPE_UNSIGNED},
    {.name = "companion_path"},
    {.name = "companion_stamp", .type = TYPE_UNSIGNED},
    {.name = "companion_offset", .type = TYPE_UNSIGNED},
    {.name = "companion_size", .type = TYPE_UNSIGNED}};

static void put_extent(Value *row, const Extent *extent) {
  row[EXTENT_PATH] = value_string(extent->path);
  row[EXTENT_STAMP] = value_unsigned(extent->stamp);
  row[EXTENT_OFFSET] = value_unsigned(extent->offset);
  row[EXTENT_SIZE] = value_unsigned(extent->size);
}

void unit_write(RowWriter *writer, const Unit *unit) {
  Value row[UNIT_COLUMN_COUNT];
  for (size_t i = 0; i < UNIT_COLUMN_COUNT; i++)
    row[i] = value_null();
  row[UNIT_PROJECT] = value_string(unit->project);
  row[UNIT_MODULE] = value_string(unit->module);
  row[UNIT_CONTINUES] = value_integer(unit->continues);
  if (unit->failure) {
    row[UNIT_FAILURE_CODE] = value_string(error_code_name(unit->failure->code));
    row[UNIT_FAILURE_MESSAGE] = value_string(unit->failure->message);
  } else {
    row[UNIT_KIND] = value_unsigned(unit->kind);
    row[UNIT_BEGIN] = value_unsigned(unit->begin);
    row[UNIT_END] = value_unsigned(unit->end);
    row[UNIT_LINES_BEFORE] = value_unsigned(unit->lines_before);
    row[UNIT_CACHED] = value_integer(unit->cached);
    if (unit->paged)
      row[UNIT_PAGED] = value_text(KEY_OF(*unit->paged));
    for (size_t i = 0; unit->provenance && i < PROVENANCE_COUNT; i++)
      row[UNIT_PROVENANCE + i] = value_text(unit->provenance->facts[i]);
    put_extent(row + UNIT_STREAM, &unit->stream);
    if (unit->companion)
      put_extent(row + UNIT_COMPANION, unit->companion);
  }
  row_writer_row(writer, CHANNEL_ROWS, (Schema)SCHEMA_OF(unit_columns), row);
}

static bool take_extent(const Value *row, Arena *arena, Extent *extent, Error *error) {
  *extent = (Extent){arena_string(arena, row[EXTENT_PATH].text, error), row[EXTENT_STAMP].natural,
                     row[EXTENT_OFFSET].natural, row[EXTENT_SIZE].natural};
  return extent->path != NULL;
}

static bool take_failure(const Value *row, Arena *arena, Unit *unit, Error *error) {
  Error *failure = ARENA_NEW(arena, Error, 1, error);
  const char *code = arena_string(arena, row[UNIT_FAILURE_CODE].text, error);
  const char *message = arena_string(arena, row[UNIT_FAILURE_MESSAGE].text, error);
  if (!failure || !code || !message)
    return false;
  error_set(failure, error_code_named(code), "%s", message);
  unit->failure = failure;
  return true;
}

static bool take_paged(Text bytes, Arena *arena, Unit *unit, Error *error) {
  PagedValue *paged = ARENA_NEW(arena, PagedValue, 1, error);
  if (paged)
    unit->paged = memcpy(paged, bytes.data, smaller(bytes.size, sizeof *paged));
  return paged != NULL;
}

static bool take_provenance(const Value *cells, Arena *arena, Unit *unit, Error *error) {
  Provenance *provenance = ARENA_NEW(arena, Provenance, 1, error);
  for (size_t i = 0; provenance && i < PROVENANCE_COUNT; i++) {
    provenance->facts[i] = cells[i].text;
    if (!arena_keep(arena, &provenance->facts[i], error))
      return false;
  }
  return (unit->provenance = provenance) != NULL;
}

static bool take_place(const Value *row, Arena *arena, Unit *unit, Error *error) {
  if (row[UNIT_KIND].natural >= KIND_COUNT)
    return FAIL(error, ERROR_STORE_DAMAGED, "the plan holds an unknown kind of input");
  unit->kind = (InputKind)row[UNIT_KIND].natural;
  unit->begin = row[UNIT_BEGIN].natural;
  unit->end = row[UNIT_END].natural;
  unit->lines_before = row[UNIT_LINES_BEFORE].natural;
  unit->cached = row[UNIT_CACHED].integer != 0;
  if (!take_extent(row + UNIT_STREAM, arena, &unit->stream, error) ||
      (!row[UNIT_PAGED].is_null && !take_paged(row[UNIT_PAGED].text, arena, unit, error)) ||
      (!row[UNIT_PROVENANCE].is_null &&
       !take_provenance(row + UNIT_PROVENANCE, arena, unit, error)))
    return false;
  if (row[UNIT_COMPANION].is_null)
    return true;
  Extent *companion = ARENA_NEW(arena, Extent, 1, error);
  unit->companion = companion;
  return companion && take_extent(row + UNIT_COMPANION, arena, companion, error);
}

bool unit_read(RowReader *reader, Arena *arena, Unit **unit, Error *error) {
  Value row[UNIT_COLUMN_COUNT];
  *unit = NULL;
  if (!row_reader_row(reader, CHANNEL_ROWS, (Schema)SCHEMA_OF(unit_columns), row))
    return row_reader_check(reader, error);
  Unit *next = ARENA_NEW(arena, Unit, 1, error);
  if (!next || !(next->project = arena_string(arena, row[UNIT_PROJECT].text, error)) ||
      !(next->module = arena_string(arena, row[UNIT_MODULE].text, error)))
    return false;
  next->continues = row[UNIT_CONTINUES].integer != 0;
  *unit = next;
  return row[UNIT_FAILURE_CODE].is_null ? take_place(row, arena, next, error)
                                        : take_failure(row, arena, next, error);
}
