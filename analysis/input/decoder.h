// libarchive over a tar, a zip or a compressed file, with the checks that it leaves out.
#pragma once

#include "analysis/input/decompressor.h"
#include "analysis/input/walk.h"

#include <archive.h>
#include <locale.h>

// It must not move once it is open.
typedef struct {
  struct archive *archive;
  const Walk *walk;
  const char *name;
  Source source;
  uint64_t offset; // Of the next read from the source.
  size_t read_size;
  char *input;
  char *output;
  uint64_t member_size; // That the header gave.
  uint64_t member_read;
  bool is_sparse;
  bool is_lost; // No further member can be read.
  uint64_t entries;
  Decompressor *decompressor; // Or NULL.
  uint64_t plain_size; // What it has given so far, or how far a plain tar's end has been read.
  uint64_t data_end;   // Of those bytes, only zeros lie past this.
  Error read_error;
  locale_t utf8;
  Arena arena;
} Decoder;

// Damage is ERROR_BAD_ARCHIVE in all of these.
MUST_CHECK bool decoder_open(Decoder *decoder, const Walk *walk, const char *name,
                             const Source *source, Content content, Error *error);
void decoder_free(Decoder *decoder);
// The entry is NULL at the end. A file that is only compressed has one, in ARCHIVE_FORMAT_RAW.
MUST_CHECK bool decoder_next(Decoder *decoder, struct archive_entry **entry, Error *error);
// The member's next CONTENT_HEAD_SIZE bytes, or all that are left.
MUST_CHECK bool decoder_read(Decoder *decoder, Text *chunk, Error *error);
// The next bytes after the last member; none at the end. A checksum is tested only there.
MUST_CHECK bool decoder_drain(Decoder *decoder, Text *chunk, Error *error);
// Once it is drained: fails if the archive holds more than the members that were read.
MUST_CHECK bool decoder_check_rest(const Decoder *decoder, Error *error);

int decoder_format(const Decoder *decoder);
// The number of decompressed bytes behind us.
uint64_t decoder_position(const Decoder *decoder);
// Whether the entry's bytes lie in the source as they are, from the position on.
bool decoder_is_verbatim(const Decoder *decoder, struct archive_entry *entry);
