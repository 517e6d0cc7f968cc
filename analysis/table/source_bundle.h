// A job's sources in one file, which a worker writes and the daemon serves:
//
//   bundle = text...  table  SourceTrailer
//
// The table has a row for each path that a module's remarks name. Its CHANNEL_TEXTS says where the
// text of each file that was found lies.
#pragma once

#include "analysis/table/row_file.h"

#define SOURCE_BUNDLE_MAGIC "IRSTSRC1"

enum { SOURCE_SIZE_LIMIT = 16 * MIB, CHANNEL_TEXTS = CHANNEL_ROWS + 1 };

typedef struct {
  uint64_t table_offset;
  uint64_t rows;
  char magic[sizeof SOURCE_BUNDLE_MAGIC - 1];
} SourceTrailer;

enum { STORED_PATH, STORED_OFFSET, STORED_SIZE, STORED_CHECK, STORED_COLUMN_COUNT };
extern const Schema stored_text_schema;

// It checks the table, so damage is found here: ERROR_STORE_DAMAGED.
MUST_CHECK bool source_bundle_open(int file, Section *table, uint64_t *rows, Error *error);
// A path that the table does not give as found is ERROR_NOT_FOUND.
MUST_CHECK bool source_bundle_read(Section table, Text path, Arena *arena, Text *text,
                                   Error *error);
