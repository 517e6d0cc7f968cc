#include "daemon/jobs/retention.h"

#include "daemon/exec/offload.h"
#include "daemon/store/cache.h"

enum { INTERVAL_MS = 1000 };

static struct {
  const Options *options; // Set while it runs.
  uv_timer_t timer;
  Offload sweep;
  bool sweeping;
} retention;

static void sweep(void *context) {
  const Options *options = context;
  Error error;
  if (!cache_trim(options->max_cache, &error))
    log_warning("%s", error.message);
}

static void on_swept(UNUSED void *context) {
  retention.sweeping = false;
}

static void on_tick(UNUSED uv_timer_t *timer) {
  if (retention.sweeping || !cache_may_exceed(retention.options->max_cache))
    return;
  retention.sweeping = true;
  offload(&retention.sweep, LANE_QUERY, sweep, on_swept, (void *)retention.options);
}

bool retention_start(uv_loop_t *loop, const Options *options, Error *error) {
  if (uv_timer_init(loop, &retention.timer) != 0 ||
      uv_timer_start(&retention.timer, on_tick, 0, INTERVAL_MS) != 0)
    return FAIL(error, ERROR_INTERNAL, "cannot start the retention timer");
  retention.options = options;
  return true;
}

void retention_stop(void) {
  if (retention.options)
    uv_close((uv_handle_t *)&retention.timer, NULL);
  retention.options = NULL;
}
