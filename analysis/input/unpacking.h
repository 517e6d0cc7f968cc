// Reads an archive or a compressed file once, and says where each member's bytes can be had.
#pragma once

#include "analysis/input/walk.h"

typedef struct {
  const char *path;
  const Error *failure; // If set, the member could not be unpacked.
  bool kept;            // If so it is in `source`; if not, it is `content`, which nothing reads.
  Content content;
  Source source;
  uint64_t size;
} Member;

typedef struct {
  ARRAY(Member) members; // The regular files, in the archive's order.
  Interner paths;
  ARRAY(size_t) latest; // For each of the paths, the last member that has it.
  bool is_one_file;     // It is no archive, only a compressed file.
  Error damage;         // ERROR_NONE if the archive is whole.
  Arena arena;
} Unpacked;

void unpacked_free(Unpacked *unpacked);
// The last member with the path, or NULL.
const Member *unpacked_find(const Unpacked *unpacked, const char *path);

MUST_CHECK bool unpack(Walk *walk, const Place *place, const Source *source, Content content,
                       Unpacked *unpacked, Error *error);
// Whether a compressed file holds an archive. It reads only the start.
MUST_CHECK bool holds_archive(Walk *walk, const Source *source, bool *is_archive, Error *error);
