// A shard's output: what a map task writes beside the analyses' rows, and how to read it back.
#pragma once

#include "analysis/base/protocol.h"
#include "analysis/table/error_table.h"
#include "analysis/table/outcomes.h"

// CHANNEL_ERRORS has the rows of the error table.

// CHANNEL_NOTES: a tally's name and count, or else a warning and null. A note names its analysis
// and not its input, so that the same frames suit any job and any file name.
enum { NOTE_ANALYSIS, NOTE_TEXT, NOTE_COUNT, NOTE_WIDTH };
extern const Schema note_schema;

// True for the failures that are the disk's, and so no input's or analysis's.
static inline bool is_storage_failure(const Error *error) {
  return error->code == ERROR_IO || error->code == ERROR_DISK_FULL;
}

typedef struct {
  const char *directory;
  const char *const *names;
  size_t count;
} Shards;

// Reads the shards as if they were one row file. As in a RowReader, failures are sticky.
//
//   SCOPED(shard_reader_free) ShardReader reader = {.shards = shards};
typedef struct {
  const Shards *shards;
  size_t opened; // If not 0, `rows` reads the last of them, and owns its descriptor.
  RowReader rows;
} ShardReader;

// This also goes back to the start.
void shard_reader_free(ShardReader *reader);
bool shard_reader_frame(ShardReader *reader, Frame *frame);
bool shard_reader_row(ShardReader *reader, Channel channel, Schema schema, Value *row);
MUST_CHECK bool shard_reader_check(const ShardReader *reader, Error *error);

// Appends an input's name for a message: "PROJECT/MODULE", or just the module of an upload.
void origin_append(Buffer *buffer, const Value *origin);
