#include "daemon/store/cache.h"

#include "analysis/base/file.h"
#include "daemon/metrics.h"
#include "daemon/store/files.h"

#include <fcntl.h>
#include <fts.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

// Entries are sorted into classes by age, each an eighth of a doubling wide. That finds the oldest
// of millions in constant memory.
enum { CLASSES_PER_DOUBLING = 8, AGE_CLASSES = 64 * CLASSES_PER_DOUBLING };

static _Atomic uint64_t estimate;
static atomic_bool measured;

typedef struct {
  struct timespec now;
  uint64_t max_age;
  uint64_t bytes_by_age[AGE_CLASSES];
  uint64_t total;
  size_t oldest_kept;   // Older classes go.
  uint64_t extra_bytes; // So much of that class goes too.
} Sweep;

static void write_size(const Metric *metric, Buffer *out) {
  metric_write_sample(metric, "", (int64_t)estimate, out);
}

METRIC(cache_size, METRIC_GAUGE, "irstatd_cache_bytes", "The cache's size, as estimated",
       .write = write_size);
METRIC(evictions, METRIC_COUNTER, "irstatd_cache_evictions_total", "Entries removed to make room");

void cache_note_growth(uint64_t bytes) {
  estimate += bytes;
}

bool cache_serves(const JobRecord *job, const Options *options) {
  return options->max_cache > 0 && job->request->cache;
}

bool cache_serves_coordinator(const JobRecord *job, const Options *options) {
  return options->nats && cache_serves(job, options);
}

int cache_open_entry(const char *path, Arena *arena) {
  Error ignored;
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (file < 0 || !file_adopt(arena, file, &ignored))
    return -1;
  (void)futimens(file, NULL); // Eviction goes by this time.
  return file;
}

void cache_add_entry(const char *path, int file) {
  Error ignored;
  struct stat status;
  if (file_link(file, path, &ignored) && fstat(file, &status) == 0)
    cache_note_growth(file_disk_usage(&status));
}

bool cache_may_exceed(uint64_t limit) {
  return !measured || estimate > limit;
}

static uint64_t age_of(const Sweep *sweep, const struct stat *status) {
  int64_t milliseconds = (sweep->now.tv_sec - status->st_mtim.tv_sec) * 1000 +
                         (sweep->now.tv_nsec - status->st_mtim.tv_nsec) / 1000000;
  return milliseconds > 0 ? (uint64_t)milliseconds : 0;
}

static size_t age_class(const Sweep *sweep, const struct stat *status) {
  uint64_t age = age_of(sweep, status) + CLASSES_PER_DOUBLING;
  size_t doublings = 60 - (size_t)__builtin_clzll(age);
  return doublings * CLASSES_PER_DOUBLING + (age >> doublings) - CLASSES_PER_DOUBLING;
}

static void expire_or_measure(Sweep *sweep, const FTSENT *entry) {
  if (sweep->max_age && age_of(sweep, entry->fts_statp) > sweep->max_age &&
      unlink(entry->fts_accpath) == 0)
    return;
  sweep->bytes_by_age[age_class(sweep, entry->fts_statp)] += file_disk_usage(entry->fts_statp);
  sweep->total += file_disk_usage(entry->fts_statp);
}

static void evict_if_old(Sweep *sweep, const FTSENT *entry) {
  size_t class = age_class(sweep, entry->fts_statp);
  uint64_t size = file_disk_usage(entry->fts_statp);
  bool is_extra = class == sweep->oldest_kept && sweep->extra_bytes > 0;
  if ((class <= sweep->oldest_kept && !is_extra) || unlink(entry->fts_accpath) != 0)
    return;
  metric_add(&evictions, 1);
  if (is_extra)
    sweep->extra_bytes -= smaller(size, sweep->extra_bytes);
  sweep->total -= smaller(size, sweep->total);
}

static bool visit_entries(Sweep *sweep, void (*visit)(Sweep *, const FTSENT *), Error *error) {
  char *roots[] = {(char *)store_cache_directory(), NULL};
  FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
  if (!walk)
    return FAIL_SYSTEM(error, "cannot read the cache");
  for (const FTSENT *entry = NULL; (entry = fts_read(walk));)
    if (entry->fts_info == FTS_F)
      visit(sweep, entry);
  return fts_close(walk) == 0 || FAIL_SYSTEM(error, "cannot read the cache");
}

static void choose_victims(Sweep *sweep, uint64_t excess) {
  sweep->oldest_kept = AGE_CLASSES - 1;
  while (sweep->oldest_kept > 0 && sweep->bytes_by_age[sweep->oldest_kept] < excess)
    excess -= sweep->bytes_by_age[sweep->oldest_kept--];
  sweep->extra_bytes = excess;
}

bool cache_trim(uint64_t limit, uint64_t max_age, Error *error) {
  Sweep sweep = {.max_age = max_age};
  clock_gettime(CLOCK_REALTIME, &sweep.now);
  estimate = 0;
  measured = true;
  bool swept = visit_entries(&sweep, expire_or_measure, error);
  if (swept && sweep.total > limit) {
    // A tenth more goes, so that a full cache is not swept after every job.
    choose_victims(&sweep, sweep.total - limit + limit / 10);
    swept = visit_entries(&sweep, evict_if_old, error);
  }
  estimate += sweep.total;
  return swept;
}
