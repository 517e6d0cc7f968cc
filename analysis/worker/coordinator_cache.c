#include "analysis/worker/coordinator_cache.h"

#include "analysis/base/file.h"
#include "analysis/input/loading.h"
#include "analysis/table/outcomes.h"
#include "analysis/worker/fields.h"
#include "analysis/worker/tasks.h"

#include <time.h>

// Raise this when the form of an entry or of its key changes.
#define ENTRY_FORMAT "coordinator entry 2"

// Some file systems keep whole seconds, and FAT only every second one.
enum { COARSEST_TIME_STEP = 2 };

static bool add_to_key(Digest *key, Text part) {
  Error ignored;
  Text parts[] = {KEY_OF(*key), part};
  return digest_parts(parts, COUNT_OF(parts), key, &ignored);
}

// Paths stay out of it, since a runner may reach the same file by another.
static bool add_extent(Digest *key, const Unit *unit, const Extent *extent) {
  uint64_t place[] = {extent->stamp, extent->stamp ? extent->offset : 0, extent->size};
  if (!add_to_key(key, KEY_OF(place)))
    return false;
  if (extent->stamp)
    return add_to_key(key, text_of(unit->project)) && add_to_key(key, text_of(unit->module));
  SCOPED(arena_free) Arena arena = {0};
  Error ignored;
  Text bytes;
  return extent_load(extent, &arena, &bytes, &ignored) && add_to_key(key, bytes);
}

bool coordinator_cache_key(const Job *job, const Unit *unit, Digest *key) {
  *key = (Digest){0};
  // With no stamp, a whole page would be hashed again for each of its rows.
  if (unit->failure || (unit->paged && !unit->stream.stamp) ||
      !add_to_key(key, TEXT(ENTRY_FORMAT)) ||
      (unit->paged && !add_to_key(key, KEY_OF(*unit->paged))))
    return false;
  for (size_t i = 0; i < job->count; i++) {
    const JobAnalysis *entry = &job->analyses[i];
    if ((entry->analysis->uncached && analysis_reads(entry->analysis, unit->kind)) ||
        !add_to_key(key, KEY_OF(entry->digest)))
      return false;
  }
  uint64_t place[] = {unit->kind, unit->continues, unit->begin, unit->end, unit->lines_before};
  return add_to_key(key, KEY_OF(place)) && add_extent(key, unit, &unit->stream) &&
         (!unit->companion || add_extent(key, unit, unit->companion));
}

static bool is_settled(const Extent *extent) {
  if (!extent || !extent->stamp)
    return true;
  struct stat status;
  struct timespec now;
  if (stat(extent->path, &status) != 0 || clock_gettime(CLOCK_REALTIME_COARSE, &now) != 0)
    return false;
  struct timespec changed = status.st_ctim;
  if (changed.tv_nsec == 0)
    changed.tv_sec += COARSEST_TIME_STEP;
  return changed.tv_sec != now.tv_sec ? changed.tv_sec < now.tv_sec : changed.tv_nsec < now.tv_nsec;
}

bool unit_is_settled(const Unit *unit) {
  return is_settled(&unit->stream) && is_settled(unit->companion);
}

bool coordinator_cache_replay(Section rows, const Unit *unit, RowWriter *writer, Error *error) {
  SCOPED(row_reader_free) RowReader reader = {0};
  row_reader_start(&reader, rows);
  row_writer_origin(writer, text_of(unit->project), text_of(unit->module));
  for (Frame frame; row_reader_frame(&reader, &frame);)
    row_writer_frame(writer, frame);
  return row_reader_check(&reader, error) && error_check(&writer->failure, error);
}

// The outcome as a later job will have it. With no key, it is not stored a second time.
static bool write_cached_outcome(RowWriter *rows, Value *outcome, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  Text statuses = outcome[OUTCOME_STATUSES].text;
  char *cached = arena_string(&arena, statuses, error);
  if (!cached)
    return false;
  for (size_t i = 0; i < statuses.size; i++)
    if (cached[i] == UNIT_SUCCEEDED)
      cached[i] = UNIT_CACHED;
  outcome[OUTCOME_STATUSES] = value_text((Text){cached, statuses.size});
  outcome[OUTCOME_KEY] = value_null();
  outcome[OUTCOME_DIRECT] = value_integer(false);
  row_writer_row(rows, CHANNEL_OUTCOMES, outcome_schema, outcome);
  return true;
}

// Takes the unit's frames from the reader, up to and with its outcome.
static bool remember_unit(RowReader *frames, Value *outcome, Cache *cache, Error *error) {
  Digest key = {0};
  bool has_key = !outcome[OUTCOME_KEY].is_null && outcome[OUTCOME_KEY].text.size == sizeof key;
  if (has_key)
    memcpy(&key, outcome[OUTCOME_KEY].text.data, sizeof key);
  Cache none = {0};
  SCOPED(cache_entry_free) CacheEntry entry = cache_entry_named(has_key ? cache : &none, &key);
  RowWriter *rows = cache_record(&entry);
  Frame frame = {0};
  while (row_reader_frame(frames, &frame) && frame.channel != CHANNEL_OUTCOMES)
    if (rows)
      row_writer_frame(rows, frame);
  if (!row_reader_check(frames, error))
    return false;
  if (frame.channel != CHANNEL_OUTCOMES || frame.rows != 1)
    return FAIL(error, ERROR_STORE_DAMAGED, "the shard's outcomes are not in frames of their own");
  if (rows && !write_cached_outcome(rows, outcome, error))
    return false;
  cache_keep(&entry);
  return true;
}

// A unit's key comes after its frames, so one reader runs ahead of the other.
bool coordinator_cache_add(Section shard, Cache *cache, Error *error) {
  SCOPED(row_reader_free) RowReader outcomes = {0};
  SCOPED(row_reader_free) RowReader frames = {0};
  row_reader_start(&outcomes, shard);
  row_reader_start(&frames, shard);
  for (Value row[OUTCOME_WIDTH]; row_reader_row(&outcomes, CHANNEL_OUTCOMES, outcome_schema, row);)
    if (!remember_unit(&frames, row, cache, error))
      return false;
  return row_reader_check(&outcomes, error);
}

json_t *remember_task(const json_t *task, Arena *arena, Error *error) {
  Cache cache = {0};
  const char *path = NULL;
  if (!field_string(task, "shard", arena, &path, error) ||
      !field_string(task, "cache", arena, &cache.directory, error))
    return NULL;
  int file = file_open_to_read(arena, path, error);
  Section shard;
  return file >= 0 && section_of_file(file, &shard, error) &&
                 coordinator_cache_add(shard, &cache, error)
             ? json_build(error, "{s:I}", "cache_growth", (json_int_t)cache.added_bytes)
             : NULL;
}
