// What lies around the remark blocks of a bitstream: the meta blocks, which hold the strings.
#pragma once

#include "analysis/read/remark_bitstream_format.h"

// The blobs lie in the stream. The data of one that is absent is NULL.
typedef struct {
  bool has_container;
  uint64_t version;
  uint64_t type;
  Text strings;
  Text external_path;
} RemarkMeta;

// Starts a zeroed cursor, and leaves it after the first meta block.
MUST_CHECK bool remark_container_open(Bitstream *cursor, Text stream, RemarkMeta *meta,
                                      Error *error);

// Skips the remarks of a version 1 file, damaged or not, and leaves the cursor after the last meta
// block. `start` is the byte where that block starts.
MUST_CHECK bool remark_container_find_strings(Bitstream *cursor, Text *strings, size_t *start,
                                              Error *error);

// Takes the damage out of a cursor that has stopped in the block at byte `start`, and puts the
// cursor at the next block. It fails if what stopped the cursor was no damage.
MUST_CHECK bool remark_container_recover(Bitstream *cursor, size_t start, Error *damage,
                                         Error *error);
