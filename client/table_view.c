#include "client/table_view.h"

#include "client/output.h"
#include "client/session.h"
#include "client/terminal.h"

#include <math.h>
#include <unistd.h>

// Text is first cut to a width that still reads well, and only then are columns left out.
enum { GAP = 2, READABLE_WIDTH = 26, NARROWEST = 8, NOTE_INDENT = 4, MOST_NAMES_LEFT_OUT = 8 };

typedef enum {
  PLACE_IN_ROW,
  PLACE_BELOW_ROW,
  PLACE_IN_FOOTER,
  PLACE_NONE,
  PLACE_LEFT_OUT
} Placement;

typedef struct {
  const char *key;
  Text name;
  Text *cells;
  size_t width;
  bool is_number;
  bool is_sort_key;
  const char *role, *meaning;
  Placement placement;
} ViewColumn;

typedef struct {
  ViewColumn *columns;
  size_t column_count, row_count;
  size_t width; // 0 for no limit.
  Arena arena;
} View;

static void view_free(View *view) {
  arena_free(&view->arena);
}

#define EACH_COLUMN(column, view)                                                                  \
  for (ViewColumn * (column) = (view)->columns; (column) < (view)->columns + (view)->column_count; \
       (column)++)

// ---- Text

// The longest start of the text that fits.
static Text fitting_start(Text text, size_t width) {
  size_t end = 0;
  for (size_t size = 0, used = 0; end < text.size; end += size)
    if ((used += character_width(text_from(text, end), &size)) > width)
      break;
  return text_slice(text, 0, end);
}

static Text fitting_end(Text text, size_t width) {
  for (size_t size = 0, used = text_width(text); used > width; text = text_from(text, size))
    used -= character_width(text, &size);
  return text;
}

void append_wrapped(Buffer *out, Text visible, size_t indent, size_t width) {
  size_t room = width ? larger(width, indent + NARROWEST) - indent : SIZE_MAX;
  while (visible.size > 0) {
    Text line = fitting_start(visible, room);
    const char *space = line.size < visible.size ? memrchr(line.data, ' ', line.size + 1) : NULL;
    if (space && space > line.data)
      line.size = (size_t)(space - line.data);
    buffer_printf(out, "%*s%.*s\n", (int)indent, "", (int)line.size, line.data);
    visible = text_trim(text_from(visible, line.size));
  }
}

// A path is known by its end, and any other text by its start.
static void append_cell(Buffer *out, const ViewColumn *column, Text text) {
  bool is_path = strcmp(column->meaning, "file") == 0 || strcmp(column->meaning, "module") == 0;
  bool is_cut = text_width(text) > column->width;
  if (is_cut)
    text = (is_path ? fitting_end : fitting_start)(text, column->width - 1);
  int padding = (int)(column->width - text_width(text) - is_cut);
  buffer_printf(out, "%*s%s%.*s%s%*s", column->is_number ? padding : 0, "",
                is_cut && is_path ? "…" : "", (int)text.size, text.data,
                is_cut && !is_path ? "…" : "", column->is_number ? GAP : padding + GAP, "");
}

// ---- Reading the table

static bool read_cell(const json_t *value, Arena *arena, Text *cell, Error *error) {
  SCOPED(buffer_free) Buffer text = {0};
  double real = json_number_value(value);
  if (json_is_string(value))
    append_visible(&text, (Text){json_string_value(value), json_string_length(value)}, "");
  else if (json_is_integer(value))
    buffer_append_integer(&text, json_integer_value(value));
  else if (json_is_real(value) && fabs(real) >= 1000)
    buffer_printf(&text, "%.0f", real);
  else if (json_is_real(value))
    buffer_printf(&text, "%.4g", real);
  else if (json_is_boolean(value))
    buffer_append(&text, json_is_true(value) ? TEXT("yes") : TEXT("no"));
  *cell = buffer_text(&text);
  return buffer_check(&text, error) && arena_keep(arena, cell, error);
}

static bool is_sort_key(const char *sort, const char *name) {
  for (Text rest = text_of(sort ? sort : ""), key; text_next(&rest, ',', &key);)
    if (text_is(text_from(key, text_starts_with(key, TEXT("-"))), name))
      return true;
  return false;
}

static bool read_column(View *view, const json_t *table, size_t index, TableHints hints,
                        Error *error) {
  const json_t *given = json_array_get(json_object_get(table, "columns"), index);
  const char *key = json_string_at(given, "name");
  const json_t *described = description_named(hints.described, key);
  ViewColumn *column = &view->columns[index];
  *column = (ViewColumn){.key = key,
                         .cells = ARENA_NEW(&view->arena, Text, view->row_count, error),
                         .is_number = strcmp(json_string_at(given, "type"), "text") != 0,
                         .is_sort_key = is_sort_key(hints.sort, key),
                         .role = json_string_at(described, "role"),
                         .meaning = json_string_at(described, "meaning")};
  if (!column->cells ||
      !read_cell(json_object_get(given, "name"), &view->arena, &column->name, error))
    return false;
  bool is_constant = true;
  JSON_EACH(row, json_object_get(table, "rows")) {
    Text *cell = &column->cells[row_index];
    if (!read_cell(json_object_get(row, key), &view->arena, cell, error))
      return false;
    column->width = larger(column->width, text_width(*cell));
    is_constant &= text_equal(*cell, column->cells[0]);
  }
  bool is_origin =
      strcmp(column->meaning, "project") == 0 || strcmp(column->meaning, "module") == 0;
  if (!hints.is_chosen && view->row_count > 0 && column->width == 0)
    column->placement = PLACE_NONE;
  else if (!hints.is_chosen && view->row_count > 1 && is_constant && is_origin)
    column->placement = PLACE_IN_FOOTER;
  column->width = larger(column->width, text_width(column->name));
  return true;
}

// ---- Fitting

static size_t row_width(const View *view, size_t text_limit) {
  size_t width = 0;
  EACH_COLUMN(column, view) {
    if (column->placement == PLACE_IN_ROW)
      width +=
          (width ? GAP : 0) + smaller(column->width, column->is_number ? SIZE_MAX : text_limit);
  }
  return width;
}

static bool fits(const View *view, size_t text_limit) {
  return row_width(view, text_limit) <= view->width;
}

static bool has_in_row(const View *view, const char *meaning) {
  EACH_COLUMN(column, view) {
    if (column->placement == PLACE_IN_ROW && strcmp(column->meaning, meaning) == 0)
      return true;
  }
  return false;
}

// Where a row names its source file, the columns that say which input it came from go first.
static void leave_out_columns(View *view, bool is_chosen) {
  static const char *const dispensable[] = {"project", "module", "column"};
  for (size_t i = 0; i < COUNT_OF(dispensable) && !is_chosen && has_in_row(view, "file"); i++) {
    EACH_COLUMN(column, view) {
      if (column->placement == PLACE_IN_ROW && !column->is_sort_key &&
          strcmp(column->meaning, dispensable[i]) == 0 && !fits(view, READABLE_WIDTH))
        column->placement = PLACE_LEFT_OUT;
    }
  }
  size_t limit = is_chosen ? NARROWEST : smaller(READABLE_WIDTH, view->width / 5);
  for (int spares_keys = 1; spares_keys >= 0; spares_keys--) {
    for (size_t i = view->column_count; i-- > 1 && !fits(view, limit);) {
      ViewColumn *column = &view->columns[i];
      if (column->placement == PLACE_IN_ROW && !(spares_keys && column->is_sort_key))
        column->placement = PLACE_LEFT_OUT;
    }
  }
}

static void fit(View *view, bool is_chosen) {
  if (view->width == 0 || fits(view, SIZE_MAX))
    return;
  EACH_COLUMN(column, view) {
    if (column->placement == PLACE_IN_ROW && !column->is_number &&
        strcmp(column->role, "explanation") == 0)
      column->placement = PLACE_BELOW_ROW;
  }
  leave_out_columns(view, is_chosen);
  size_t limit = view->width;
  while (limit > 2 && !fits(view, limit))
    limit--;
  EACH_COLUMN(column, view) {
    if (!column->is_number)
      column->width = smaller(column->width, limit);
  }
}

// ---- Writing

// The row after the last is the header.
static void append_row(Buffer *out, const View *view, size_t row) {
  bool is_header = row == view->row_count;
  SCOPED(buffer_free) Buffer line = {0};
  EACH_COLUMN(column, view) {
    if (column->placement == PLACE_IN_ROW)
      append_cell(&line, column, is_header ? column->name : column->cells[row]);
  }
  while (line.size > 0 && line.data[line.size - 1] == ' ')
    line.size--;
  if (is_header)
    append_styled(out, STDOUT_FILENO, STYLE_BOLD, buffer_text(&line));
  else
    buffer_append(out, buffer_text(&line));
  buffer_append_byte(out, '\n');
  EACH_COLUMN(column, view) {
    if (is_header || column->placement != PLACE_BELOW_ROW || column->cells[row].size == 0)
      continue;
    line.size = 0;
    buffer_printf(&line, "%s: %s", column->name.data, column->cells[row].data);
    append_wrapped(out, buffer_text(&line), NOTE_INDENT, view->width);
  }
  out->failed |= line.failed;
}

static void append_footer(Buffer *out, const View *view, uint64_t total_rows) {
  SCOPED(buffer_free) Buffer note = {0};
  if (total_rows > view->row_count)
    buffer_printf(&note, "%zu of %ju rows; --limit and --offset choose others. ", view->row_count,
                  (uintmax_t)total_rows);
  if (total_rows == 0 && view->row_count == 0)
    buffer_append(&note, TEXT("No rows. "));
  size_t left_out = 0;
  EACH_COLUMN(column, view) {
    if (column->placement == PLACE_IN_FOOTER)
      buffer_printf(&note, "The %s is %s. ", column->name.data, column->cells[0].data);
  }
  EACH_COLUMN(column, view) {
    if (column->placement == PLACE_LEFT_OUT && ++left_out <= MOST_NAMES_LEFT_OUT)
      buffer_printf(&note, "%s%s", left_out == 1 ? "No room for " : ", ", column->name.data);
  }
  if (left_out > MOST_NAMES_LEFT_OUT)
    buffer_printf(&note, " and %zu more", left_out - MOST_NAMES_LEFT_OUT);
  buffer_append(&note, left_out ? TEXT("; --columns chooses.") : TEXT(""));
  SCOPED(buffer_free) Buffer lines = {0};
  append_wrapped(&lines, text_trim(buffer_text(&note)), 0, view->width);
  if (lines.size)
    append_styled(out, STDOUT_FILENO, STYLE_DIM, buffer_text(&lines));
  out->failed |= note.failed || lines.failed;
}

bool table_print(const json_t *table, TableHints hints, Error *error) {
  SCOPED(view_free)
  View view = {.column_count = json_array_size(json_object_get(table, "columns")),
               .row_count = json_array_size(json_object_get(table, "rows")),
               .width = terminal_width(STDOUT_FILENO)};
  if (!(view.columns = ARENA_NEW(&view.arena, ViewColumn, view.column_count, error)))
    return false;
  for (size_t i = 0; i < view.column_count; i++)
    if (!read_column(&view, table, i, hints, error))
      return false;
  fit(&view, hints.is_chosen);
  SCOPED(buffer_free) Buffer out = {0};
  append_row(&out, &view, view.row_count);
  for (size_t row = 0; row < view.row_count; row++)
    append_row(&out, &view, row);
  append_footer(&out, &view, (uint64_t)json_integer_at(table, "total_rows"));
  return print_buffer(&out, error);
}
