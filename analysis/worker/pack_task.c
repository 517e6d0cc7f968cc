// The pack task: makes a parcel of one shard, for a runner that cannot read the daemon's own files.
#include "analysis/base/file.h"
#include "analysis/input/source.h"
#include "analysis/worker/answers.h"
#include "analysis/worker/fields.h"
#include "analysis/worker/parcel.h"
#include "analysis/worker/tasks.h"
#include "analysis/worker/unit_rows.h"

#include <fcntl.h>

typedef struct {
  const char *parameters; // The file of the arguments that were uploaded.
  Job job;                // Read only where there is a cache.
  Cache cache;
  uint64_t unanswered; // The units that need a runner.
  ParcelWriter parcel;
  ARRAY(Unit) units;
} Packer;

static void packer_free(Packer *packer) {
  parcel_writer_free(&packer->parcel);
  array_free(&packer->units);
}

static bool pack_argument(void *context, Extent *extent, UNUSED Arena *arena, Error *error) {
  Packer *packer = context;
  return strcmp(extent->path, packer->parameters) != 0 ||
         parcel_carry(&packer->parcel, extent, error);
}

static bool pack_extent(Packer *packer, Extent *extent, Error *error) {
  return !extent || extent->stamp || parcel_carry(&packer->parcel, extent, error);
}

static bool pack_answer(Packer *packer, Section answer, Unit *unit, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  Text bytes;
  unit->answered = true;
  unit->companion = NULL;
  return source_map(&(Source){answer.file, {.size = answer.size}}, &arena, &bytes, error) &&
         parcel_add(&packer->parcel, bytes, &unit->stream, error);
}

static bool pack_unit(Packer *packer, Unit *unit, Error *error) {
  if (unit->failure)
    return true;
  Digest key;
  if (packer->cache.directory && answer_key(&packer->job, unit, &key)) {
    SCOPED(cache_entry_free) CacheEntry entry = cache_entry_named(&packer->cache, &key);
    Section answer;
    if (cache_open(&entry, &answer))
      return pack_answer(packer, answer, unit, error);
  }
  packer->unanswered++;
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
  SCOPED(packer_free) Packer packer = {.parcel.file = output};
  Section plan;
  uint64_t size = 0;
  const json_t *job = json_object_get(task, "job");
  if (output < 0 || !field_open_section(task, "plan", arena, &plan, error) ||
      !field_string(task, "parameters", arena, &packer.parameters, error) ||
      !read_cache(task, &packer, arena, error) || !pack_units(&packer, plan, arena, error) ||
      !job_move_extents(job, pack_argument, &packer, error) ||
      !parcel_seal(&packer.parcel, job, packer.units.items, packer.units.count, &size, error))
    return NULL;
  return json_build(error, "{s:I, s:I}", "size", (json_int_t)size, "unanswered",
                    (json_int_t)packer.unanswered);
}
