// A stored table, shaped and formatted, as a stream of bytes. Both calls block.
#pragma once

#include "analysis/table/format.h"
#include "analysis/table/row_file.h"
#include "daemon/store/shape.h"

// What it refers to, the descriptor included, must last until the last table_stream_fill.
typedef struct {
  Section section;
  uint64_t rows;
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
