// What the files that read a profile share.
#pragma once

#include "analysis/read/profile.h"

// A failure is sticky, and from then on everything reads as 0 or empty.
typedef struct {
  Text file;
  size_t at;
  size_t end; // Of the part that is being read.
  Arena *arena;
  Error failure;
} Reader;

static inline void reject(Reader *reader, const char *cause) {
  if (reader->failure.code == ERROR_NONE)
    error_set(&reader->failure, ERROR_BAD_PROFILE, "the profile is damaged at byte %zu: %s",
              reader->at, cause);
}

static inline Text read_bytes(Reader *reader, uint64_t size) {
  if (size > reader->end - reader->at)
    reject(reader, "a field runs past the end of its module");
  if (reader->failure.code != ERROR_NONE)
    return TEXT("");
  reader->at += size;
  return text_slice(reader->file, reader->at - size, reader->at);
}

static inline uint64_t word_at(Text bytes, size_t offset) {
  return irstat_word_at((const unsigned char *)bytes.data + offset);
}

static inline uint64_t read_word(Reader *reader) {
  Text bytes = read_bytes(reader, IRSTAT_WORD_SIZE);
  return bytes.size ? word_at(bytes, 0) : 0;
}

static inline uint64_t read_number(Reader *reader) {
  uint64_t number = 0;
  for (unsigned shift = 0;; shift += 7) {
    Text next = read_bytes(reader, 1);
    if (next.size == 0)
      return 0;
    uint64_t byte = (unsigned char)next.data[0];
    if (shift == 63 && byte > 1) {
      reject(reader, "a number has more than 64 bits");
      return 0;
    }
    number |= (byte & 0x7F) << shift;
    if (byte < 0x80)
      return number;
  }
}

static inline uint64_t read_below(Reader *reader, uint64_t limit) {
  uint64_t number = read_number(reader);
  if (number < limit)
    return number;
  reject(reader, "a number is out of range");
  return 0;
}

static inline Text read_string(Reader *reader) {
  return read_bytes(reader, read_number(reader));
}

// Reads a list's length, and gives room for its items. Each takes at least a byte of the file.
static inline void *begin_list(Reader *reader, size_t *count, size_t item_size) {
  size_t wanted = read_below(reader, reader->end - reader->at);
  void *items = wanted ? arena_allocate(reader->arena, wanted, item_size, &reader->failure) : NULL;
  *count = items ? wanted : 0;
  return items;
}

#define BEGIN_LIST(reader, list)                                                                   \
  ((list).items = begin_list(reader, &(list).count, sizeof(__typeof__(*(list).items))))

// profile_details.c reads the second half of a description.
void read_details(Reader *reader, ProfileModule *module);
// profile_records.c reads up to the reader's end, and later joins the paths of all the modules.
void read_records(Reader *reader, ProfileModule *module);
MUST_CHECK bool link_paths(Profile *profile, Arena *arena, Error *error);
