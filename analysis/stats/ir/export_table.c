#include "analysis/stats/ir/export_table.h"

#include "analysis/base/escape.h"
#include "analysis/base/json.h"
#include "analysis/parquet/codes.h"
#include "analysis/parquet/reader.h"

enum { PROJECT, MODULE, FUNCTION, WIDTH };
static const char *const column_names[WIDTH] = {"project", "module", "function"};

typedef struct {
  ExportTable *table;
  size_t width;        // The columns that are read.
  Buffer cells[WIDTH]; // The current row.
  Buffer key;
  Buffer scratch;
  Text separator; // Of CSV.
} Reader;

static void reader_free(Reader *reader) {
  for (size_t i = 0; i < WIDTH; i++)
    buffer_free(&reader->cells[i]);
  buffer_free(&reader->key);
  buffer_free(&reader->scratch);
}

void export_table_free(void *table) {
  interner_free(&((ExportTable *)table)->wanted);
  interner_free(&((ExportTable *)table)->to_divide);
}

void export_key(const ExportTable *table, Text project, Text module, Text function, Buffer *key) {
  key->size = 0;
  buffer_append(key, table->has_projects ? project : TEXT(""));
  buffer_append_byte(key, '\0');
  buffer_append(key, module);
  buffer_append_byte(key, '\0');
  buffer_append(key, function);
}

static bool add_key(Reader *reader, Text function, Interner *keys, Error *error) {
  size_t number = 0;
  export_key(reader->table, buffer_text(&reader->cells[PROJECT]),
             buffer_text(&reader->cells[MODULE]), function, &reader->key);
  return buffer_check(&reader->key, error) &&
         interner_add(keys, buffer_text(&reader->key), &number, error);
}

static bool end_row(Reader *reader, Error *error) {
  Text function = buffer_text(&reader->cells[FUNCTION]);
  if (reader->cells[MODULE].size == 0)
    return FAIL(error, ERROR_BAD_PARAMETER, "each row must name a module, in the column 'module'");
  if (!add_key(reader, function, &reader->table->wanted, error) ||
      (function.size > 0 && !add_key(reader, TEXT(""), &reader->table->to_divide, error)))
    return false;
  for (size_t i = 0; i < WIDTH; i++) {
    if (!buffer_check(&reader->cells[i], error))
      return false;
    reader->cells[i].size = 0;
  }
  return true;
}

static bool read_parquet(Reader *reader, Text bytes, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  ParquetFile file;
  ParquetColumn *columns[WIDTH] = {0};
  if (!parquet_open(bytes, &file, error))
    return false;
  for (size_t i = 0; i < reader->width; i++)
    if (!(columns[i] = parquet_column(&file, column_names[i], &arena, error)) &&
        error->code != ERROR_UNKNOWN_COLUMN)
      return false;
  reader->table->has_projects = columns[PROJECT] != NULL;
  for (uint64_t row = 0; row < file.rows; row++) {
    for (size_t i = 0; i < WIDTH; i++) {
      ParquetCell cell = {.value = TEXT("")};
      if (columns[i] && !parquet_next(columns[i], &cell, error))
        return false;
      unescape_bytes(&reader->cells[i], cell.value);
    }
    if (!end_row(reader, error))
      return false;
  }
  return true;
}

static bool add_object(Reader *reader, const json_t *row, Error *error) {
  reader->table->has_projects |= json_object_get(row, column_names[PROJECT]) != NULL;
  for (size_t i = 0; i < reader->width; i++)
    unescape_bytes(&reader->cells[i], text_of(json_string_at(row, column_names[i])));
  return end_row(reader, error);
}

// JSON is one object that has the rows, and NDJSON an object for each.
static bool read_json(Reader *reader, Text rest, Error *error) {
  while ((rest = text_trim(rest)).size > 0) {
    json_error_t cause;
    SCOPED(json_release)
    json_t *object =
        json_loadb(rest.data, rest.size, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &cause);
    if (!object)
      return FAIL(error, ERROR_BAD_PARAMETER, "its JSON is malformed: %s", cause.text);
    rest = text_from(rest, (size_t)cause.position);
    const json_t *rows = json_is_array(object) ? object : json_object_get(object, "rows");
    if (!json_is_array(rows) && !add_object(reader, object, error))
      return false;
    JSON_EACH(row, rows) {
      if (!add_object(reader, row, error))
        return false;
    }
  }
  return true;
}

// Takes a cell off `rest`, without the ' that guards it from a spreadsheet. `*is_last` tells
// whether it ends its line.
static bool take_cell(Reader *reader, Text *rest, Text *cell, bool *is_last, Error *error) {
  Buffer *scratch = &reader->scratch;
  bool is_quoted = false;
  scratch->size = 0;
  for (Text byte; (*is_last = is_quoted || !text_consume(rest, reader->separator)) &&
                  text_take(rest, 1, &byte);) {
    if (text_is(byte, "\"") && !(is_quoted && text_consume(rest, byte)))
      is_quoted = !is_quoted;
    else if (is_quoted || !text_contains(TEXT("\r\n"), byte))
      buffer_append(scratch, byte);
    else
      break;
  }
  *cell = buffer_text(scratch);
  if (cell->size > 1 && cell->data[0] == '\'' &&
      text_contains(TEXT("=+-@\t\r"), text_slice(*cell, 1, 2)))
    *cell = text_from(*cell, 1);
  return buffer_check(scratch, error) &&
         (!is_quoted || FAIL(error, ERROR_BAD_PARAMETER, "its CSV ends inside a quoted cell"));
}

// A line with nothing in any cell is passed over.
static bool read_line(Reader *reader, Text *rest, const size_t *places, Error *error) {
  bool is_last = false;
  bool is_blank = true;
  for (size_t place = 1; !is_last; place++) {
    Text cell;
    if (!take_cell(reader, rest, &cell, &is_last, error))
      return false;
    is_blank &= text_trim(cell).size == 0;
    for (size_t i = 0; i < WIDTH; i++)
      if (places[i] == place && text_trim(cell).size > 0)
        unescape_bytes(&reader->cells[i], cell);
  }
  return is_blank || end_row(reader, error);
}

// A spreadsheet may have saved the table with another separator, which its header shows.
static Text separator_of(Text csv) {
  size_t at = 0;
  while (at < csv.size && !text_contains(TEXT(",;\t\r\n"), text_slice(csv, at, at + 1)))
    at++;
  Text found = text_slice(csv, at, at + 2);
  if (found.size == 0 || found.data[0] == '\r' || found.data[0] == '\n')
    return TEXT(",");
  return text_slice(found, 0, text_ends_with(found, TEXT(" ")) ? 2 : 1);
}

static bool read_csv(Reader *reader, Text rest, Error *error) {
  reader->separator = separator_of(rest);
  size_t places[WIDTH] = {0}; // Counted from 1.
  Text cell;
  bool is_last = false;
  for (size_t place = 1; !is_last; place++) {
    if (!take_cell(reader, &rest, &cell, &is_last, error))
      return false;
    for (size_t i = 0; i < reader->width; i++)
      if (text_equal_in_any_case(text_trim(cell), text_of(column_names[i])))
        places[i] = place;
  }
  if (!places[MODULE])
    return FAIL(
        error, ERROR_BAD_PARAMETER,
        "it has no column 'module'; send CSV in UTF-8 whose first line is its header, or JSON, "
        "NDJSON or Parquet");
  reader->table->has_projects = places[PROJECT] != 0;
  while (rest.size > 0)
    if (!read_line(reader, &rest, places, error))
      return false;
  return true;
}

bool export_table_read(Text bytes, bool as_modules, ExportTable *table, Error *error) {
  SCOPED(reader_free) Reader reader = {table, .width = as_modules ? FUNCTION : WIDTH};
  Text text = text_trim(text_without_bom(bytes));
  bool is_json = text_starts_with(text, TEXT("{")) || text_starts_with(text, TEXT("["));
  if (text.size > 0 && !(text_starts_with(bytes, PARQUET_MAGIC)
                             ? read_parquet(&reader, bytes, error)
                             : (is_json ? read_json : read_csv)(&reader, text, error)))
    return false;
  return table->wanted.keys.count > 0 || FAIL(error, ERROR_BAD_PARAMETER, "it has no rows");
}
