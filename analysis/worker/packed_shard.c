#include "analysis/worker/packed_shard.h"

#include "analysis/base/file.h"
#include "analysis/input/loading.h"
#include "analysis/input/source.h"
#include "analysis/worker/coordinator_cache.h"
#include "analysis/worker/fields.h"
#include "analysis/worker/job.h"
#include "analysis/worker/tasks.h"
#include "analysis/worker/unit_rows.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <xxhash.h>

#define IN_PACKED_SHARD ""

typedef struct {
  int file; // Borrowed.
  uint64_t bytes_size;
  Interner carried; // The extents so far, since the modules of one stream share theirs.
  ARRAY(uint64_t) offsets;
} PackWriter;

#define PACKED_MAGIC "IRSTPRCL"
enum { PACKED_VERSION = 2 };

typedef struct {
  char magic[sizeof PACKED_MAGIC - 1];
  uint32_t version;
  uint32_t reserved;
  uint64_t job_offset;
  uint64_t units_offset;
  uint64_t check;
} Header;

static bool hash_bytes(int file, uint64_t units_offset, uint64_t *check, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  Source source = {file,
                   .extent = {.offset = sizeof(Header), .size = units_offset - sizeof(Header)}};
  Text bytes;
  if (!source_map(&source, &arena, &bytes, error))
    return false;
  *check = XXH3_64bits(bytes.data, bytes.size);
  return true;
}

static void writer_free(PackWriter *writer) {
  interner_free(&writer->carried);
  array_free(&writer->offsets);
}

// Adds the bytes, and says where they are.
static bool writer_add(PackWriter *writer, Text bytes, Extent *extent, Error *error) {
  *extent = (Extent){IN_PACKED_SHARD, 0, sizeof(Header) + writer->bytes_size, bytes.size};
  writer->bytes_size += bytes.size;
  return file_write_at(writer->file, extent->offset, bytes, error);
}

static bool append_bytes(PackWriter *writer, const Extent *extent, Arena *arena, Error *error) {
  Text bytes;
  Extent copy;
  return extent_load(extent, arena, &bytes, error) && writer_add(writer, bytes, &copy, error) &&
         ARRAY_PUSH(&writer->offsets, copy.offset, error);
}

// Copies the extent's bytes into the file, and makes the extent name the copy.
static bool writer_carry(PackWriter *writer, Extent *extent, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *key = arena_printf(&arena, error, "%" PRIu64 " %" PRIu64 " %s", extent->offset,
                                 extent->size, extent->path);
  size_t number = 0;
  if (!key || !interner_add(&writer->carried, text_of(key), &number, error) ||
      (number == writer->offsets.count && !append_bytes(writer, extent, &arena, error)))
    return false;
  *extent = (Extent){IN_PACKED_SHARD, 0, writer->offsets.items[number], extent->size};
  return true;
}

// Adds the job, the units and the header, and gives the file's size.
static bool writer_seal(PackWriter *writer, const json_t *job, const Unit *units, size_t count,
                        uint64_t *size, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *printed = json_print(job, &arena, error);
  Extent place;
  if (!printed || !writer_add(writer, text_of(printed), &place, error))
    return false;
  Header header = {.version = PACKED_VERSION,
                   .job_offset = place.offset,
                   .units_offset = place.offset + place.size};
  memcpy(header.magic, PACKED_MAGIC, sizeof header.magic);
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
  return FAIL(error, ERROR_STORE_DAMAGED, "the packed shard is damaged");
}

static json_t *read_job(int file, const Header *header, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  Source source = {file, .extent = {.offset = header->job_offset,
                                    .size = header->units_offset - header->job_offset}};
  Text text;
  return source_map(&source, &arena, &text, error) ? json_parse(text, error) : NULL;
}

static bool unpack(int file, uint64_t size, PackedShard *packed, Error *error) {
  Header header;
  if (size < sizeof header)
    return damaged(error);
  if (!file_read_at(file, 0, &header, sizeof header, error))
    return false;
  if (memcmp(header.magic, PACKED_MAGIC, sizeof header.magic) != 0)
    return damaged(error);
  if (header.version != PACKED_VERSION)
    return FAIL(error, ERROR_UNSUPPORTED_VERSION,
                "the packed shard has version %" PRIu32 "; this worker reads version %d",
                header.version, PACKED_VERSION);
  if (header.job_offset < sizeof header || header.units_offset < header.job_offset ||
      header.units_offset > size)
    return damaged(error);
  packed->units = (Section){file, header.units_offset, size - header.units_offset};
  uint64_t check = 0;
  return hash_bytes(file, header.units_offset, &check, error) &&
         (check == header.check || damaged(error)) &&
         (packed->job = read_job(file, &header, error));
}

// A file that is gone keeps its path, so that loading it fails as it would on the coordinator.
static bool locate(const PackedShard *packed, Extent *extent, Arena *arena, Error *error) {
  if (strcmp(extent->path, IN_PACKED_SHARD) == 0) {
    extent->path = packed->path;
    return true;
  }
  char resolved[PATH_MAX];
  const char *path = realpath(extent->path, resolved) ? resolved : extent->path;
  for (size_t i = 0; i < packed->corpus_root_count; i++)
    if (path_is_within(path, packed->corpus_roots[i]))
      return (extent->path = arena_string(arena, text_of(path), error)) != NULL;
  return FAIL(error, ERROR_OUTSIDE_ROOTS,
              "'%s' is not below a corpus root of the runner (--corpus-root)", extent->path);
}

static bool locate_argument(void *packed, Extent *extent, Arena *arena, Error *error) {
  return locate(packed, extent, arena, error);
}

bool packed_shard_open(const json_t *task, Arena *arena, PackedShard *packed, Error *error) {
  if (!field_string(task, "packed_shard", arena, &packed->path, error) ||
      !field_strings(task, "corpus_roots", arena, &packed->corpus_roots, &packed->corpus_root_count,
                     error))
    return false;
  int file = file_open_to_read(arena, packed->path, error);
  uint64_t size = 0;
  return file >= 0 && file_size(file, &size, error) && unpack(file, size, packed, error) &&
         job_move_extents(packed->job, locate_argument, packed, error);
}

bool packed_shard_locate_unit(const PackedShard *packed, Unit *unit, Arena *arena, Error *error) {
  return unit->failure || (locate(packed, &unit->stream, arena, error) &&
                           (!unit->companion || locate(packed, unit->companion, arena, error)));
}

typedef struct {
  const char *parameters; // The file of the arguments that were uploaded.
  Job job;                // Read only where there is a cache.
  Cache cache;
  uint64_t uncached; // The units that need a runner.
  PackWriter writer;
  ARRAY(Unit) units;
} Packer;

static void packer_free(Packer *packer) {
  writer_free(&packer->writer);
  array_free(&packer->units);
}

static bool pack_argument(void *context, Extent *extent, UNUSED Arena *arena, Error *error) {
  Packer *packer = context;
  return strcmp(extent->path, packer->parameters) != 0 ||
         writer_carry(&packer->writer, extent, error);
}

static bool pack_extent(Packer *packer, Extent *extent, Error *error) {
  return !extent || extent->stamp || writer_carry(&packer->writer, extent, error);
}

static bool pack_cached(Packer *packer, Section rows, Unit *unit, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  Text bytes;
  unit->cached = true;
  unit->companion = NULL;
  return source_map(&(Source){rows.file, .extent = {.size = rows.size}}, &arena, &bytes, error) &&
         writer_add(&packer->writer, bytes, &unit->stream, error);
}

static bool pack_unit(Packer *packer, Unit *unit, Error *error) {
  if (unit->failure)
    return true;
  Digest key;
  if (packer->cache.directory && coordinator_cache_key(&packer->job, unit, &key)) {
    SCOPED(cache_entry_free) CacheEntry entry = cache_entry_named(&packer->cache, &key);
    Section rows;
    if (cache_open(&entry, &rows))
      return pack_cached(packer, rows, unit, error);
  }
  packer->uncached++;
  return pack_extent(packer, &unit->stream, error) && pack_extent(packer, unit->companion, error);
}

static bool read_cache(const json_t *task, Packer *packer, Arena *arena, Error *error) {
  return !field_given(task, "cache") ||
         (field_string(task, "cache", arena, &packer->cache.directory, error) &&
          job_read(json_object_get(task, "job"), arena, &packer->job, error) &&
          job_digest(&packer->job, error));
}

static bool pack_units(Packer *packer, Section plan, Arena *arena, Error *error) {
  SCOPED(row_reader_free) RowReader reader = {0};
  row_reader_start(&reader, plan);
  for (Unit *unit = NULL; unit_read(&reader, arena, &unit, error);) {
    if (!unit)
      return true;
    if (!pack_unit(packer, unit, error) || !ARRAY_PUSH(&packer->units, *unit, error))
      return false;
  }
  return false;
}

json_t *pack_task(const json_t *task, Arena *arena, Error *error) {
  SCOPED(file_close) int output = field_open_output(task, O_TRUNC, arena, error);
  SCOPED(packer_free) Packer packer = {.writer.file = output};
  Section plan;
  uint64_t size = 0;
  const json_t *job = json_object_get(task, "job");
  if (output < 0 || !field_open_section(task, "plan", arena, &plan, error) ||
      !field_string(task, "parameters", arena, &packer.parameters, error) ||
      !read_cache(task, &packer, arena, error) || !pack_units(&packer, plan, arena, error) ||
      !job_move_extents(job, pack_argument, &packer, error) ||
      !writer_seal(&packer.writer, job, packer.units.items, packer.units.count, &size, error))
    return NULL;
  return json_build(error, "{s:I, s:I}", "size", (json_int_t)size, "uncached",
                    (json_int_t)packer.uncached);
}
