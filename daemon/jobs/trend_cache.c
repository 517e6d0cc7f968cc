#include "daemon/jobs/trend_cache.h"

#include "config.h"
#include "daemon/store/cache.h"
#include "daemon/store/files.h"

#include <inttypes.h>
#include <unistd.h>
#include <xxhash.h>

enum { ENTRY_VERSION = 1 };

static void add_part(Buffer *key, Text part) {
  buffer_printf(key, " %zu:", part.size);
  buffer_append(key, part);
}

const char *trend_cache_path(const JobRecord *job, Text type, const Shape *totalling,
                             const Options *options, Arena *arena) {
  if (!cache_serves(job, options))
    return NULL;
  SCOPED(buffer_free) Buffer key = {0};
  buffer_printf(&key, "%d %s %d", ENTRY_VERSION, PACKAGE_VERSION, totalling->demangle);
  add_part(&key, type);
  for (const Condition *condition = totalling->conditions; condition; condition = condition->next) {
    buffer_printf(&key, " %d", (int)condition->test);
    add_part(&key, condition->column);
    add_part(&key, condition->spelling);
  }
  Error ignored;
  if (!buffer_check(&key, &ignored))
    return NULL;
  XXH128_hash_t hash = XXH3_128bits(key.data, key.size);
  return arena_printf(arena, &ignored, "%s/totals-%s-%016" PRIx64 "%016" PRIx64,
                      store_cache_directory(), job->id.text, hash.high64, hash.low64);
}

bool trend_cache_open(const char *path, Arena *arena, Section *totals) {
  int file = path ? cache_open_entry(path, arena) : -1;
  if (file < 0)
    return false;
  Error damage;
  if (section_of_file(file, totals, &damage) && row_file_verify(*totals, &damage))
    return true;
  (void)unlink(path);
  return false;
}

void trend_cache_keep(const char *path, Section totals) {
  if (path)
    cache_add_entry(path, totals.file);
}
