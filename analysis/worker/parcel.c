#include "analysis/worker/parcel.h"

#include "analysis/base/file.h"
#include "analysis/input/loading.h"
#include "analysis/input/source.h"
#include "analysis/worker/fields.h"
#include "analysis/worker/job.h"
#include "analysis/worker/unit_rows.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <xxhash.h>

#define PARCEL_MAGIC "IRSTPRCL"
enum { PARCEL_VERSION = 1 };

typedef struct {
  char magic[sizeof PARCEL_MAGIC - 1];
  uint32_t version;
  uint32_t reserved;
  uint64_t job_offset;
  uint64_t units_offset;
  uint64_t check;
} Header;

static bool hash_bytes(int file, uint64_t units_offset, uint64_t *check, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  Source source = {file, {.offset = sizeof(Header), .size = units_offset - sizeof(Header)}};
  Text bytes;
  if (!source_map(&source, &arena, &bytes, error))
    return false;
  *check = XXH3_64bits(bytes.data, bytes.size);
  return true;
}

void parcel_writer_free(ParcelWriter *writer) {
  interner_free(&writer->carried);
  array_free(&writer->offsets);
}

bool parcel_add(ParcelWriter *writer, Text bytes, Extent *extent, Error *error) {
  *extent = (Extent){IN_PARCEL, 0, sizeof(Header) + writer->bytes_size, bytes.size};
  writer->bytes_size += bytes.size;
  return file_write_at(writer->file, extent->offset, bytes, error);
}

static bool append_bytes(ParcelWriter *writer, const Extent *extent, Arena *arena, Error *error) {
  Text bytes;
  Extent copy;
  return extent_load(extent, arena, &bytes, error) && parcel_add(writer, bytes, &copy, error) &&
         ARRAY_PUSH(&writer->offsets, copy.offset, error);
}

bool parcel_carry(ParcelWriter *writer, Extent *extent, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *key = arena_printf(&arena, error, "%" PRIu64 " %" PRIu64 " %s", extent->offset,
                                 extent->size, extent->path);
  size_t number = 0;
  if (!key || !interner_add(&writer->carried, text_of(key), &number, error) ||
      (number == writer->offsets.count && !append_bytes(writer, extent, &arena, error)))
    return false;
  *extent = (Extent){IN_PARCEL, 0, writer->offsets.items[number], extent->size};
  return true;
}

bool parcel_seal(ParcelWriter *writer, const json_t *job, const Unit *units, size_t count,
                 uint64_t *size, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *printed = json_print(job, &arena, error);
  Extent place;
  if (!printed || !parcel_add(writer, text_of(printed), &place, error))
    return false;
  Header header = {.version = PARCEL_VERSION,
                   .job_offset = place.offset,
                   .units_offset = place.offset + place.size};
  memcpy(header.magic, PARCEL_MAGIC, sizeof header.magic);
  SCOPED(row_writer_free) RowWriter rows = {0};
  row_writer_start(&rows, writer->file, header.units_offset);
  for (size_t i = 0; i < count; i++)
    unit_write(&rows, &units[i]);
  if (!row_writer_end(&rows, error))
    return false;
  *size = rows.flushed;
  return hash_bytes(writer->file, header.units_offset, &header.check, error) &&
         file_write_at(writer->file, 0, KEY_OF(header), error);
}

static bool damaged(Error *error) {
  return FAIL(error, ERROR_STORE_DAMAGED, "the parcel is damaged");
}

static json_t *read_job(int file, const Header *header, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  Source source = {
      file, {.offset = header->job_offset, .size = header->units_offset - header->job_offset}};
  Text text;
  return source_map(&source, &arena, &text, error) ? json_parse(text, error) : NULL;
}

static bool unpack(int file, uint64_t size, Parcel *parcel, Error *error) {
  Header header;
  if (size < sizeof header)
    return damaged(error);
  if (!file_read_at(file, 0, &header, sizeof header, error))
    return false;
  if (memcmp(header.magic, PARCEL_MAGIC, sizeof header.magic) != 0)
    return damaged(error);
  if (header.version != PARCEL_VERSION)
    return FAIL(error, ERROR_UNSUPPORTED_VERSION,
                "the parcel has version %" PRIu32 "; this worker reads version %d", header.version,
                PARCEL_VERSION);
  if (header.job_offset < sizeof header || header.units_offset < header.job_offset ||
      header.units_offset > size)
    return damaged(error);
  parcel->units = (Section){file, header.units_offset, size - header.units_offset};
  uint64_t check = 0;
  return hash_bytes(file, header.units_offset, &check, error) &&
         (check == header.check || damaged(error)) &&
         (parcel->job = read_job(file, &header, error));
}

// A file that is gone keeps its path, so that loading it fails as it would on the coordinator.
static bool locate(const Parcel *parcel, Extent *extent, Arena *arena, Error *error) {
  if (strcmp(extent->path, IN_PARCEL) == 0) {
    extent->path = parcel->path;
    return true;
  }
  char resolved[PATH_MAX];
  const char *path = realpath(extent->path, resolved) ? resolved : extent->path;
  for (size_t i = 0; i < parcel->corpus_root_count; i++)
    if (path_is_within(path, parcel->corpus_roots[i]))
      return (extent->path = arena_string(arena, text_of(path), error)) != NULL;
  return FAIL(error, ERROR_OUTSIDE_ROOTS,
              "'%s' is not below a corpus root of the runner (--corpus-root)", extent->path);
}

static bool locate_argument(void *parcel, Extent *extent, Arena *arena, Error *error) {
  return locate(parcel, extent, arena, error);
}

bool parcel_open(const json_t *task, Arena *arena, Parcel *parcel, Error *error) {
  if (!field_string(task, "parcel", arena, &parcel->path, error) ||
      !field_strings(task, "corpus_roots", arena, &parcel->corpus_roots, &parcel->corpus_root_count,
                     error))
    return false;
  int file = file_open_to_read(arena, parcel->path, error);
  uint64_t size = 0;
  return file >= 0 && file_size(file, &size, error) && unpack(file, size, parcel, error) &&
         job_move_extents(parcel->job, locate_argument, parcel, error);
}

bool parcel_locate_unit(const Parcel *parcel, Unit *unit, Arena *arena, Error *error) {
  return unit->failure || (locate(parcel, &unit->stream, arena, error) &&
                           (!unit->companion || locate(parcel, unit->companion, arena, error)));
}
