#include "daemon/jobs/job_report.h"

#include "daemon/log.h"
#include "daemon/metrics.h"

#include <inttypes.h>

// The states are in JobState's order.
METRIC(ended, METRIC_COUNTER, "irstatd_jobs_ended_total", "Jobs that have ended", "state",
       {"succeeded", "partial", "failed", "cancelled"});
METRIC(durations, METRIC_HISTOGRAM, "irstatd_job_duration_seconds",
       "From a job's creation to its end");
METRIC(waits, METRIC_HISTOGRAM, "irstatd_job_wait_seconds", "From a job's creation to its start");
METRIC(inputs, METRIC_COUNTER, "irstatd_inputs_total", "Inputs of the jobs that have ended",
       "outcome", {"succeeded", "failed", "skipped"});
METRIC(cache_hits, METRIC_COUNTER, "irstatd_cached_inputs_total",
       "Those of the succeeded inputs that came wholly from the cache");

// The wall clock may have been set back meanwhile.
static int64_t microseconds_between(int64_t earlier_ms, int64_t later_ms) {
  return later_ms > earlier_ms ? (later_ms - earlier_ms) * 1000 : 0;
}

static void log_job(const JobRecord *job, int64_t microseconds) {
  const json_t *cause = record_failure(job);
  const char *state = job_state_name(job->state);
  int64_t total = (int64_t)job->outcome->total_inputs;
  int64_t failed = (int64_t)job->outcome->inputs.failed;
  const LogField fields[] = {{"event", .text = "job"},
                             {"job", .text = job->id.text},
                             {"state", .text = state},
                             {"duration_us", .number = microseconds},
                             {"inputs", .number = total},
                             {"failed_inputs", .number = failed},
                             {cause ? "code" : NULL, .text = json_string_at(cause, "code")},
                             {0}};
  log_event(LOG_LEVEL_INFO, fields,
            "job %s %s after %" PRId64 " ms; %" PRId64 " of %" PRId64 " inputs failed%s%s",
            job->id.text, state, microseconds / 1000, failed, total, cause ? ": " : "",
            json_string_at(cause, "message"));
  log_flush();
}

void job_report(const JobRecord *job) {
  InputCounts counts = job->outcome->inputs;
  uint64_t by_outcome[] = {counts.succeeded, counts.failed, job->outcome->skipped_inputs};
  int64_t microseconds = microseconds_between(job->created_at, job->finished_at);
  metric_add_to(&ended, job->state - JOB_SUCCEEDED, 1);
  histogram_observe(&durations.histogram, (uint64_t)microseconds);
  if (job->started_at)
    histogram_observe(&waits.histogram,
                      (uint64_t)microseconds_between(job->created_at, job->started_at));
  for (size_t i = 0; i < COUNT_OF(by_outcome); i++)
    metric_add_to(&inputs, i, (int64_t)by_outcome[i]);
  metric_add(&cache_hits, (int64_t)counts.cached);
  log_job(job, microseconds);
}
