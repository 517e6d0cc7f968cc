// The map task: goes through the units of one shard, with checkpoints to resume from after a death.
#include "analysis/base/clock.h"
#include "analysis/base/file.h"
#include "analysis/worker/coordinator_cache.h"
#include "analysis/worker/fields.h"
#include "analysis/worker/map_unit.h"
#include "analysis/worker/packed_shard.h"
#include "analysis/worker/step.h"
#include "analysis/worker/tasks.h"
#include "analysis/worker/unit_rows.h"

#include <fcntl.h>

enum { CHECKPOINT_NANOSECONDS = 20 * 1000 * 1000 };

typedef struct {
  Job job;
  Cache cache;
  bool makes_keys;             // For the coordinator's cache.
  bool uses_coordinator_cache; // On the coordinator only.
  PackedShard packed;
  Error given_up; // If set, every input fails with it.
  RowReader plan;
  RowWriter writer;
  struct Checkpoint progress;
  uint64_t published_at;
} Mapper;

static void mapper_free(Mapper *mapper) {
  json_release(&mapper->packed.job);
  row_reader_free(&mapper->plan);
  row_writer_free(&mapper->writer);
}

static bool save_checkpoint(Mapper *mapper, Error *error) {
  if (!row_writer_flush(&mapper->writer, error))
    return false;
  mapper->progress.done_bytes = mapper->writer.flushed;
  mapper->published_at = clock_nanoseconds();
  steps_publish(mapper->progress);
  return true;
}

static bool replay(Mapper *mapper, Section rows, const Unit *unit, InputCounts *counts,
                   Error *error) {
  *counts = (InputCounts){.succeeded = 1, .cached = 1};
  return coordinator_cache_replay(rows, unit, &mapper->writer, error);
}

static bool replay_or_map(Mapper *mapper, const Unit *unit, InputCounts *counts, Error *error) {
  Section rows = {mapper->packed.units.file, unit->stream.offset, unit->stream.size};
  if (unit->cached)
    return replay(mapper, rows, unit, counts, error);
  Digest key;
  bool has_key = mapper->makes_keys && coordinator_cache_key(&mapper->job, unit, &key);
  if (has_key && mapper->uses_coordinator_cache) {
    SCOPED(cache_entry_free) CacheEntry entry = cache_entry_named(&mapper->cache, &key);
    if (cache_open(&entry, &rows))
      return replay(mapper, rows, unit, counts, error);
  }
  return map_unit(&mapper->job, unit, has_key && unit_is_settled(unit) ? &key : NULL,
                  &mapper->cache, &mapper->writer, counts, error);
}

static bool advance(Mapper *mapper, Unit *unit, Arena *arena, Error *error) {
  if (mapper->packed.path && !packed_shard_locate_unit(&mapper->packed, unit, arena, error))
    return false;
  if (mapper->given_up.code != ERROR_NONE && !unit->failure)
    unit->failure = &mapper->given_up;
  InputCounts counts = {0};
  steps_start_unit(mapper->progress.done_units);
  if (!replay_or_map(mapper, unit, &counts, error))
    return false;
  mapper->progress.done_units++;
  if (!unit->continues)
    input_counts_add(&mapper->progress.counts, counts);
  bool due = clock_nanoseconds() - mapper->published_at >= CHECKPOINT_NANOSECONDS;
  return !(due || steps_unit_was_fatal()) || save_checkpoint(mapper, error);
}

static bool map_units(Mapper *mapper, Error *error) {
  for (uint64_t index = 0;; index++) {
    SCOPED(arena_free) Arena arena = {0};
    Unit *unit = NULL;
    if (!unit_read(&mapper->plan, &arena, &unit, error))
      return false;
    if (!unit)
      return save_checkpoint(mapper, error) && row_writer_end(&mapper->writer, error);
    if (index == mapper->progress.done_units && !advance(mapper, unit, &arena, error))
      return false;
  }
}

static bool read_resume(const json_t *resume, Mapper *mapper, Error *error) {
  if (!field_number(resume, "units", &mapper->progress.done_units, error) ||
      !field_number(resume, "bytes", &mapper->progress.done_bytes, error))
    return false;
  if (mapper->progress.done_bytes == 0)
    mapper->progress.done_units = 0;
  mapper->published_at = clock_nanoseconds();
  steps_publish(mapper->progress);
  return true;
}

static bool open_units(const json_t *task, Mapper *mapper, Arena *arena, Error *error) {
  Section plan;
  bool is_packed = field_given(task, "packed_shard");
  if (is_packed ? !packed_shard_open(task, arena, &mapper->packed, error)
                : !field_open_section(task, "plan", arena, &plan, error))
    return false;
  mapper->makes_keys = json_is_true(json_object_get(task, "coordinator_cache"));
  mapper->uses_coordinator_cache = mapper->makes_keys && !is_packed;
  row_reader_start(&mapper->plan, is_packed ? mapper->packed.units : plan);
  return true;
}

static bool read_job(const json_t *task, Mapper *mapper, Arena *arena, Error *error) {
  const json_t *job = mapper->packed.path ? mapper->packed.job : json_object_get(task, "job");
  if (!job_read(job, arena, &mapper->job, error))
    return false;
  if (!field_given(task, "give_up"))
    return job_prepare(&mapper->job, arena, error);
  json_to_error(json_object_get(task, "give_up"), &mapper->given_up);
  return true;
}

json_t *map_task(const json_t *task, Arena *arena, Error *error) {
  SCOPED(mapper_free) Mapper mapper = {0};
  if (!read_resume(json_object_get(task, "resume"), &mapper, error) ||
      !open_units(task, &mapper, arena, error) ||
      (field_given(task, "cache") &&
       !field_string(task, "cache", arena, &mapper.cache.directory, error)) ||
      !read_job(task, &mapper, arena, error))
    return NULL;

  uint64_t resumed = mapper.progress.done_bytes;
  SCOPED(file_close) int output = field_open_output(task, resumed ? 0 : O_TRUNC, arena, error);
  if (output < 0)
    return NULL;
  if (resumed)
    row_writer_resume(&mapper.writer, output, resumed);
  else
    row_writer_start(&mapper.writer, output, 0);
  if (!map_units(&mapper, error) ||
      (mapper.uses_coordinator_cache &&
       !coordinator_cache_add((Section){output, 0, mapper.writer.flushed}, &mapper.cache, error)))
    return NULL;
  return json_build(error, "{s:I}", "cache_growth", (json_int_t)mapper.cache.added_bytes);
}
