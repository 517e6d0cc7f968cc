// Writes rows as a Parquet file, a row group at a time. A failed allocation sticks to the output.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/base/buffer.h"
#include "analysis/table/schema.h"

typedef struct ParquetWriter ParquetWriter;

// Text is escaped to UTF-8 as in the other formats, but for the column `binary`, which may be NULL.
// The schema must live as long as the arena.
MUST_CHECK ParquetWriter *parquet_writer_new(Schema schema, const Column *binary, Arena *arena,
                                             Error *error);
// Most calls append nothing.
void parquet_write_row(ParquetWriter *writer, const Value *row, Buffer *out);
void parquet_write_end(ParquetWriter *writer, Buffer *out);
