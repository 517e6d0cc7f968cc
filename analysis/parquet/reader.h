// Reads the top-level columns of strings or bytes in a Parquet file, a row at a time.
#pragma once

#include "analysis/parquet/page.h"

typedef struct {
  Text bytes;
  uint64_t rows;
  Text schema; // These two are lists in the footer, still encoded.
  Text groups;
} ParquetFile;

// The file's bytes must outlast all that is made from it.
MUST_CHECK bool parquet_open(Text bytes, ParquetFile *file, Error *error);

typedef struct ParquetColumn ParquetColumn;

// Fails with ERROR_UNKNOWN_COLUMN unless there is such a column, of strings or bytes.
MUST_CHECK ParquetColumn *parquet_column(const ParquetFile *file, const char *name, Arena *arena,
                                         Error *error);

typedef struct {
  bool is_null;
  Text value; // Valid until the next cell.
  // How to come by the value again: it is number `index` among the values of this page.
  Text page;
  PageCoding coding;
  uint32_t index;
} ParquetCell;

// Call it once for each of the file's rows. A failure is that row's alone.
MUST_CHECK bool parquet_next(ParquetColumn *column, ParquetCell *cell, Error *error);
