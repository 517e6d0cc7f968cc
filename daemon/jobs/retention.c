#include "daemon/jobs/retention.h"

#include "analysis/base/clock.h"
#include "daemon/exec/offload.h"
#include "daemon/store/cache.h"
#include "daemon/store/expiry.h"
#include "daemon/store/record.h"

// Measuring a large store is slow, so a sweep is followed by a rest some times as long.
enum { INTERVAL_MS = 1000, REST_PER_SWEEP = 10, LONGEST_REST_MS = 60000 };
// The cache is searched for old entries this many times in --max-age.
enum { CACHE_SEARCHES_PER_AGE = 24 };

static struct {
  const Options *options; // Set while it runs.
  atomic_bool stop;
  uv_timer_t timer;
  Offload sweep;
  uint64_t sweep_began; // By uv_now.
  int64_t cache_searched_at;
} retention;

static bool sweep_jobs(const Options *options, int64_t now, Error *error) {
  return (options->max_age == 0 ||
          expire_jobs_ended_before(now - (int64_t)options->max_age, &retention.stop, error)) &&
         (options->max_stored == 0 ||
          expire_jobs_past_size(options->max_stored, &retention.stop, error));
}

static bool sweep_cache(const Options *options, int64_t now, Error *error) {
  uint64_t since_search = (uint64_t)(now - retention.cache_searched_at);
  bool search_is_due = options->max_age && since_search > options->max_age / CACHE_SEARCHES_PER_AGE;
  if (!search_is_due && !cache_may_exceed(options->max_cache))
    return true;
  retention.cache_searched_at = now;
  return cache_trim(options->max_cache, options->max_age, error);
}

static void sweep(void *context) {
  const Options *options = context;
  int64_t now = wall_clock_milliseconds();
  Error error;
  if (!options->runner && !sweep_jobs(options, now, &error))
    log_warning("cannot remove old jobs: %s", error.message);
  if (!sweep_cache(options, now, &error))
    log_warning("%s", error.message);
}

static void on_tick(uv_timer_t *timer);

static void on_swept(UNUSED void *context) {
  uint64_t took = uv_now(retention.timer.loop) - retention.sweep_began;
  uint64_t rest = larger(INTERVAL_MS, smaller(took * REST_PER_SWEEP, LONGEST_REST_MS));
  // It fails only for a timer that retention_stop has closed.
  (void)uv_timer_start(&retention.timer, on_tick, rest, 0);
}

static void on_tick(uv_timer_t *timer) {
  retention.sweep_began = uv_now(timer->loop);
  offload(&retention.sweep, LANE_QUERY, sweep, on_swept, (void *)retention.options);
}

bool retention_start(uv_loop_t *loop, const Options *options, Error *error) {
  if (uv_timer_init(loop, &retention.timer) != 0 ||
      uv_timer_start(&retention.timer, on_tick, 0, 0) != 0)
    return FAIL(error, ERROR_INTERNAL, "cannot start the retention timer");
  retention.options = options;
  return true;
}

void retention_stop(void) {
  retention.stop = true;
  if (retention.options)
    uv_close((uv_handle_t *)&retention.timer, NULL);
  retention.options = NULL;
}
