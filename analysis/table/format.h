// Writes rows as CSV, JSON, NDJSON or Parquet, a row at a time. A failed allocation sticks to the
// output.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/base/buffer.h"
#include "analysis/table/schema.h"

// The spelling of one number or text in CSV and JSON.

// The fewest of 15, 16 or 17 digits that read back as the same number, which must be finite.
void format_real(Buffer *out, double real);

// These escape bytes that are not UTF-8 (see escape.h), with `scratch` to work in.
void format_json_text(Buffer *out, Text text, Buffer *scratch);
// With `guard`, text that a spreadsheet would run as a formula gets a leading '.
void format_csv_text(Buffer *out, Text text, bool guard, Buffer *scratch);

typedef enum {
  FORMAT_JSON,
  FORMAT_CSV,
  FORMAT_NDJSON,
  FORMAT_PARQUET,
  FORMAT_RAW, // A file result: the cells of its one text column, end to end and unescaped.
} TableFormat;

typedef struct {
  TableFormat format;
  bool exact;            // CSV: no ' before text that a spreadsheet would run as a formula.
  bool capital_booleans; // CSV: True and False.
  bool lacks_header;     // CSV: no line of names.
} TableStyle;

typedef struct Formatter Formatter;

// The schema must live as long as the arena.
MUST_CHECK Formatter *formatter_new(Schema schema, TableStyle style, Arena *arena, Error *error);
void formatter_begin(Formatter *formatter, Buffer *out);
void formatter_row(Formatter *formatter, const Value *row, Buffer *out);
void formatter_end(Formatter *formatter, uint64_t total_rows, Buffer *out);
