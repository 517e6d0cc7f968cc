#include "analysis/compare/comparison.h"
#include "analysis/table/format.h"

#include <inttypes.h>

static const Column piece_columns[] = {COLUMN("json", TEXT, SAME, "")};

typedef struct {
  const Comparison *comparison;
  size_t function, instructions, stack_bytes; // Columns.
  RowWriter *writer;
  uint64_t pieces;
  Buffer piece;
  Buffer scratch;
} Report;

static void report_free(Report *report) {
  buffer_free(&report->piece);
  buffer_free(&report->scratch);
}

static void write_piece(Report *report) {
  Value piece = value_text(buffer_text(&report->piece));
  row_writer_row(report->writer, CHANNEL_ROWS, (Schema)SCHEMA_OF(piece_columns), &piece);
  report->pieces++;
  report->piece.size = 0;
}

static int64_t figure(const Value *row, size_t column) {
  return row && !row[column].is_null ? row[column].integer : 0;
}

// The rows of `side` that have a partner, or those that have none.
static void write_list(Report *report, const char *name, Side side, bool paired) {
  const Comparison *comparison = report->comparison;
  const char *separator = "";
  buffer_printf(&report->piece, ",\"%s\":[", name);
  for (size_t i = 0; i < comparison->pairs.count[side]; i++) {
    const Value *own = comparison_row(comparison, side, i);
    const Value *other = comparison_row(comparison, !side, comparison->pairs.partner[side][i]);
    if ((other != NULL) != paired || !own)
      continue;
    const Value *base = side == SIDE_BASE ? own : other;
    const Value *head = side == SIDE_BASE ? other : own;
    buffer_printf(&report->piece, "%s{\"FunctionName\":", separator);
    format_json_text(&report->piece, own[report->function].text, &report->scratch);
    buffer_printf(&report->piece,
                  ",\"InstCount\":[%" PRId64 ",%" PRId64 "],\"StackSize\":[%" PRId64 ",%" PRId64
                  "]}",
                  figure(base, report->instructions), figure(head, report->instructions),
                  figure(base, report->stack_bytes), figure(head, report->stack_bytes));
    write_piece(report);
    separator = ",";
  }
  buffer_append_byte(&report->piece, ']');
}

bool size_diff_write(const Comparison *comparison, const char *const names[SIDE_COUNT],
                     RowWriter *writer, uint64_t *rows, Error *error) {
  SCOPED(report_free) Report report = {.comparison = comparison, .writer = writer};
  Schema schema = comparison->columns.schema;
  if (!schema_find(schema, TEXT("function"), &report.function, error) ||
      !schema_find(schema, TEXT("instructions"), &report.instructions, error) ||
      !schema_find(schema, TEXT("stack_bytes"), &report.stack_bytes, error))
    return FAIL(error, ERROR_BAD_PARAMETER, "layout=size-diff needs the columns of function_size");
  row_writer_schema(writer, (Schema)SCHEMA_OF(piece_columns));
  buffer_append(&report.piece, TEXT("{\"Files\":{\"A\":"));
  format_json_text(&report.piece, text_of(names[SIDE_BASE]), &report.scratch);
  buffer_append(&report.piece, TEXT(",\"B\":"));
  format_json_text(&report.piece, text_of(names[SIDE_HEAD]), &report.scratch);
  buffer_append_byte(&report.piece, '}');
  write_list(&report, "InBoth", SIDE_HEAD, true);
  write_list(&report, "OnlyInA", SIDE_BASE, false);
  write_list(&report, "OnlyInB", SIDE_HEAD, false);
  buffer_append(&report.piece, TEXT("}\n"));
  write_piece(&report);
  *rows = report.pieces;
  return buffer_check(&report.piece, error) && buffer_check(&report.scratch, error);
}
