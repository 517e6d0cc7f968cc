// Row files: the one form of rows on disk, for plans, shards, cache entries and results.
//
//   file  = "IRSTROWS" version:u32 0:u32  frame...  end-frame            (little-endian)
//   frame = size:u32 channel:u16 rows:u16 payload-check:u32 header-check:u32  payload
//
// A payload is whole rows (encoding.h) of one channel. The checks are the low halves of XXH3. Rows
// leave out ORIGIN_COLUMNS, which hold whatever the last origin frame said. A *table* is a row file
// with a schema frame first and its rows on CHANNEL_ROWS. Several row files may share a disk file.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/base/buffer.h"
#include "analysis/table/schema.h"

enum { ROW_FILE_VERSION = 1 };

typedef unsigned Channel;
enum {
  CHANNEL_END,
  CHANNEL_SCHEMA,
  CHANNEL_ORIGIN,
  CHANNEL_ERRORS,
  CHANNEL_NOTES,
  CHANNEL_OUTCOMES,
  CHANNEL_ROWS, // In a shard, the job's analysis number N writes on CHANNEL_ROWS + N.
};

// The bytes of a disk file that hold one row file. The descriptor is borrowed.
typedef struct {
  int file;
  uint64_t offset;
  uint64_t size;
} Section;

// All of the file.
MUST_CHECK bool section_of_file(int file, Section *section, Error *error);

typedef struct {
  Channel channel;
  unsigned rows;
  Text payload;
} Frame;

// Writing. Failures are sticky: row_writer_flush and row_writer_end report them.
typedef struct RowWriter {
  int file;
  uint64_t flushed; // The file offset of the first byte of `pending`.
  Buffer pending;
  Frame open;        // The frame that rows are being added to, if it has any.
  size_t open_start; // Its place in `pending`.
  Buffer origin;     // What the last origin frame said.
  Buffer next_origin;
  struct RowWriter *tee; // If set, it gets a copy of each frame as that is sealed.
  Error failure;
} RowWriter;

void row_writer_free(RowWriter *writer);
// Starts a row file at `offset`.
void row_writer_start(RowWriter *writer, int file, uint64_t offset);
// Goes on with one that was flushed up to `offset`, and cuts off what follows.
void row_writer_resume(RowWriter *writer, int file, uint64_t offset);
void row_writer_schema(RowWriter *writer, Schema schema);
void row_writer_origin(RowWriter *writer, Text project, Text module);
// Adds a row. If the schema has ORIGIN_COLUMNS, an origin frame comes first when they change.
void row_writer_row(RowWriter *writer, Channel channel, Schema schema, const Value *row);
// Adds rows that are already encoded. An origin frame goes through row_writer_origin instead.
void row_writer_frame(RowWriter *writer, Frame frame);
// Seals the open frame, and returns the file offset where the next one will start.
uint64_t row_writer_mark(RowWriter *writer);
// Drops all that came after the mark. The origin must not have changed since.
void row_writer_rewind(RowWriter *writer, uint64_t mark);
MUST_CHECK bool row_writer_flush(RowWriter *writer, Error *error);
// Adds the end frame and flushes. `flushed` is then the offset past the row file.
MUST_CHECK bool row_writer_end(RowWriter *writer, Error *error);

// Reading. Nothing in the file is trusted. Failures are sticky: when a read gives nothing more,
// row_reader_check tells the end from damage (ERROR_STORE_DAMAGED).
typedef struct {
  Section unread;
  Buffer window;
  size_t window_used;
  bool started;
  bool ended;
  Frame rest; // The rows of the current frame that are still to come.
  Buffer origin_bytes;
  Value origin[ORIGIN_COLUMN_COUNT];
  Error failure;
} RowReader;

void row_reader_free(RowReader *reader);
void row_reader_start(RowReader *reader, Section section);
// Reads a table's schema frame, which must be the next.
MUST_CHECK bool row_reader_schema(RowReader *reader, Arena *arena, Schema *schema, Error *error);
// The next frame, valid until the next read. Origin frames only update `origin`.
bool row_reader_frame(RowReader *reader, Frame *frame);
// The next row of the channel, valid until the next read. Other channels are passed over.
bool row_reader_row(RowReader *reader, Channel channel, Schema schema, Value *row);
MUST_CHECK bool row_reader_check(const RowReader *reader, Error *error);

// Reads the whole row file, to see that it is undamaged and has its end.
MUST_CHECK bool row_file_verify(Section section, Error *error);
