// GET /readyz and GET /metrics
#include "config.h"
#include "daemon/cluster/roster.h"
#include "daemon/exec/task.h"
#include "daemon/jobs/admission.h"
#include "daemon/jobs/catalogue.h"
#include "daemon/metrics.h"
#include "daemon/process_metrics.h"
#include "daemon/store/files.h"
#include "daemon/store/records.h"
#include "handlers/routes.h"
#include "handlers/support.h"

// An unready daemon is sent no jobs, so only the probe itself can find that workers start again.
static bool try_worker(Request *request, Error *error) {
  SCOPED(json_release) json_t *description = catalogue_ask(request->application, error);
  if (description)
    return handle_health(request, error);
  // The cause names the server's paths, and this route needs no token.
  log_error("%s", error->message);
  return FAIL(error, ERROR_UNAVAILABLE, "workers cannot start; the daemon's log has the cause");
}

static bool check_ready(Request *request, Error *error) {
  const char *obstacle = roster_obstacle();
  if (obstacle)
    return FAIL(error, ERROR_UNAVAILABLE, "waiting for %s", obstacle);
  if (!admission_check_disk(request->application, error)) {
    error->code = ERROR_UNAVAILABLE;
    return false;
  }
  return workers_are_in_doubt() ? request_offload(request, LANE_QUERY, try_worker)
                                : handle_health(request, error);
}

// While the daemon stops, the router answers every route with a 503.
bool handle_ready(Request *request, UNUSED Error *error) {
  return request_offload(request, LANE_DISK, check_ready);
}

static void write_versions(const Metric *metric, Buffer *out) {
  buffer_printf(out, "%s{version=\"" PACKAGE_VERSION "\",llvm_version=\"%s\"} 1\n", metric->name,
                catalogue_llvm_version());
}

METRIC(versions, METRIC_GAUGE, "irstatd_build_info", "Always 1", .write = write_versions);
// The states are in JobState's order.
METRIC(jobs, METRIC_GAUGE, "irstatd_jobs", "Jobs in the store", "state",
       {"queued", "running", "succeeded", "partial", "failed", "cancelled"});
METRIC(free_disk, METRIC_GAUGE, "irstatd_disk_free_bytes", "Free disk in the state directory");
METRIC(disk_floor, METRIC_GAUGE, "irstatd_disk_floor_bytes", "--min-free-disk");
METRIC(queue_limit, METRIC_GAUGE, "irstatd_queue_limit_jobs", "--max-queued");
METRIC(cache_limit, METRIC_GAUGE, "irstatd_cache_limit_bytes", "--max-cache");
METRIC(workers, METRIC_GAUGE, "irstatd_workers", "--workers");

static bool measure_store(Error *error) {
  for (JobState state = 0; state < JOB_STATE_COUNT; state++) {
    int64_t count = 0;
    if (!records_count(&(JobFilter){.states = STATE_BIT(state)}, &count, error))
      return false;
    jobs.values[state] = count;
  }
  uint64_t available = 0;
  if (!store_free_disk(&available, error))
    return false;
  metric_set(&free_disk, (int64_t)available);
  return true;
}

static bool send_metrics(Request *request, Error *error) {
  const Options *options = request->application;
  metric_set(&disk_floor, (int64_t)options->min_free_disk);
  metric_set(&queue_limit, (int64_t)options->max_queued);
  metric_set(&cache_limit, (int64_t)options->max_cache);
  metric_set(&workers, (int64_t)options->workers);
  SCOPED(buffer_free) Buffer out = {0};
  metrics_write(&out);
  Text page = buffer_text(&out);
  return buffer_check(&out, error) && arena_keep(&request->arena, &page, error) &&
         reply_bytes(request, 200, "text/plain; version=0.0.4; charset=utf-8", page);
}

static bool measure(Request *request, Error *error) {
  return measure_store(error) && process_metrics_measure(error) &&
         request_continue(request, send_metrics);
}

bool handle_metrics(Request *request, Error *error) {
  return query_allow_none(request, error) && request_offload(request, LANE_DISK, measure);
}
