// A table in a row file, formatted as a stream of bytes. Both calls block.
#pragma once

#include "analysis/table/format.h"
#include "analysis/table/row_file.h"
#include "analysis/table/shape.h"

// What it refers to, the descriptor included, must last until the last table_stream_fill.
typedef struct {
  const char *path; // Of the section's file, by which a worker opens it.
  Section section;
  uint64_t rows;
  // For `names=joined`. Both are NULL for an upload.
  const char *corpus_dir;
  const char *own_project; // The project that is corpus_dir itself, or NULL.
  // A page is a table to which a worker has applied the shape, so only formatting is left to do.
  bool is_page;
  uint64_t total_rows; // Of a page: the count before `offset` and `limit`.
} TableSource;

typedef struct TableStream TableStream;

// If shape_needs_worker, the source must be a page. The shape is not used afterwards. Freeing the
// arena, on any thread, releases the stream.
MUST_CHECK TableStream *table_stream_open(const TableSource *source, const Shape *shape,
                                          TableFormat format, Arena *arena, Error *error);
// Appends about 256 KiB of the TableStream `context`, and sets `*done` with the last bytes.
MUST_CHECK bool table_stream_fill(void *context, Buffer *out, bool *done, Error *error);
