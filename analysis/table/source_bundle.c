#include "analysis/table/source_bundle.h"

#include "analysis/base/file.h"
#include "analysis/base/interner.h"

#include <xxhash.h>

static const Column stored_columns[STORED_COLUMN_COUNT] = {
    {.name = "path"},
    {.name = "offset", .type = TYPE_UNSIGNED},
    {.name = "size", .type = TYPE_UNSIGNED},
    {.name = "check", .type = TYPE_UNSIGNED}};
const Schema stored_text_schema = SCHEMA_OF(stored_columns);

static bool fail_damaged(Error *error) {
  return FAIL(error, ERROR_STORE_DAMAGED, "the copy of the job's sources is damaged");
}

bool source_bundle_open(int file, Section *table, uint64_t *rows, Error *error) {
  uint64_t size = 0;
  SourceTrailer trailer;
  if (!file_size(file, &size, error))
    return false;
  if (size < sizeof trailer)
    return fail_damaged(error);
  uint64_t end = size - sizeof trailer;
  if (!file_read_at(file, end, &trailer, sizeof trailer, error))
    return false;
  if (!text_equal(KEY_OF(trailer.magic), TEXT(SOURCE_BUNDLE_MAGIC)) || trailer.table_offset > end)
    return fail_damaged(error);
  *table = (Section){file, trailer.table_offset, end - trailer.table_offset};
  *rows = trailer.rows;
  return row_file_verify(*table, error);
}

static bool read_text(Section table, const Value *row, Arena *arena, Text *text, Error *error) {
  uint64_t size = row[STORED_SIZE].natural;
  if (size > table.offset)
    return fail_damaged(error);
  char *bytes = ARENA_NEW(arena, char, size + 1, error);
  if (!bytes || !file_read_at(table.file, row[STORED_OFFSET].natural, bytes, size, error))
    return false;
  *text = (Text){bytes, size};
  return XXH3_64bits(bytes, size) == row[STORED_CHECK].natural || fail_damaged(error);
}

bool source_bundle_read(Section table, Text path, Arena *arena, Text *text, Error *error) {
  SCOPED(row_reader_free) RowReader reader = {0};
  row_reader_start(&reader, table);
  Value row[STORED_COLUMN_COUNT];
  while (row_reader_row(&reader, CHANNEL_TEXTS, stored_text_schema, row))
    if (text_equal(row[STORED_PATH].text, path))
      return read_text(table, row, arena, text, error);
  return row_reader_check(&reader, error) &&
         FAIL(error, ERROR_NOT_FOUND,
              "the job has no source '%.*s'; give the `path` of a row of its sources whose `state` "
              "is found",
              TEXT_ARGS(path));
}
