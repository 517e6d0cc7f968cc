// A stored table, shaped and formatted, as a stream of bytes. Both calls block.
#pragma once

#include "analysis/table/format.h"
#include "analysis/table/row_file.h"
#include "daemon/store/shape.h"

// What it refers to, the descriptor included, must last until the last table_stream_fill.
typedef struct {
  Section section;
  uint64_t rows;
  uint64_t rows_left_out; // By table_cut_page. They still count in `total_rows`.
  const char *scratch_directory;
  // For `names=joined`. Both are NULL for an upload.
  const char *corpus_dir;
  const char *own_project; // The project that is corpus_dir itself, or NULL.
} TableSource;

typedef struct TableStream TableStream;

// Any query runs to its end here, so its errors come before the first byte. The shape is not used
// afterwards. Freeing the arena, on any thread, releases the stream.
MUST_CHECK TableStream *table_stream_open(TableSource source, const Shape *shape,
                                          TableFormat format, Arena *arena, Error *error);
// Appends about 256 KiB of the TableStream `context`, and sets `*done` with the last bytes.
MUST_CHECK bool table_stream_fill(void *context, Buffer *out, bool *done, Error *error);

// Whether `demangle` could change which rows the shape gives, or their order.
MUST_CHECK bool table_query_reads_names(const TableSource *source, const Shape *shape, bool *reads,
                                        Error *error);
// Writes the shape's rows, with every column, to the empty `file`. `source` becomes that table, and
// `shape` what is still to be done to it.
MUST_CHECK bool table_cut_page(TableSource *source, Shape *shape, int file, Error *error);
