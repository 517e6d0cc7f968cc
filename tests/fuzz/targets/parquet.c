// A Parquet file's footer and pages. A value must be found again from the place that a unit keeps.
#include "analysis/parquet/reader.h"
#include "tests/fuzz/fuzz.h"

enum { MOST_ROWS = 200 };

static void check_cell(const ParquetCell *cell) {
  SCOPED(arena_free) Arena arena = {0};
  Error error = {0};
  Text rest = cell->page;
  Page page;
  REQUIRE(page_take(&rest, &page, &error) && page_decode(&page, cell->coding, &arena, &error));
  REQUIRE(cell->index < page.value_count && text_equal(page.values[cell->index], cell->value));
}

static void run(Text bytes) {
  static const char *const names[] = {"content", "language", "license_expression"};
  SCOPED(arena_free) Arena arena = {0};
  Error error = {0};
  ParquetFile file;
  if (!fuzz_outcome(parquet_open(bytes, &file, &error), &error))
    return;
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    ParquetColumn *column = parquet_column(&file, names[i], &arena, &error);
    for (uint64_t row = 0; fuzz_outcome(column, &error) && row < smaller(file.rows, MOST_ROWS);
         row++) {
      ParquetCell cell;
      if (fuzz_outcome(parquet_next(column, &cell, &error), &error) && !cell.is_null)
        check_cell(&cell);
    }
  }
}

FUZZ_TARGET("parquet", run)
