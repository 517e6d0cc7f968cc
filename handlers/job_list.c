// GET /v1/jobs
#include "daemon/store/records.h"
#include "handlers/job_document.h"
#include "handlers/routes.h"
#include "handlers/support.h"

enum { DEFAULT_PAGE = 100, LARGEST_PAGE = 1000 };

typedef struct {
  JobFilter filter;
  json_t *labels;
  JobRecords found;
  int64_t total;
} JobList;

static void release(void *state) {
  JobList *list = state;
  json_release(&list->labels);
  records_free(&list->found);
}

static json_t *current_document(const JobRecord *stored) {
  SCOPED(job_status_free) JobStatus current = {0};
  Error deleted_since;
  if (!job_state_has_ended(stored->state) && scheduler_status(stored->id, &current, &deleted_since))
    return job_document(&current);
  return job_document(&(JobStatus){.record = *stored, .progress = {.eta_seconds = -1}});
}

static bool send_list(Request *request, Error *error) {
  const JobList *list = request->state;
  SCOPED(json_release) json_t *jobs = json_array();
  for (size_t i = 0; i < list->found.count; i++)
    if (!json_push(jobs, current_document(&list->found.items[i]), error))
      return false;
  return reply_json(request, 200,
                    json_pack("{s:O, s:I}", "jobs", jobs, "total", (json_int_t)list->total), error);
}

static bool search(Request *request, Error *error) {
  JobList *list = request->state;
  return records_find(&list->filter, &list->found, error) &&
         records_count(&list->filter, &list->total, error) && request_continue(request, send_list);
}

static bool parse_states(Text names, JobFilter *filter, Error *error) {
  for (Text name; text_next(&names, ',', &name);) {
    JobState state = JOB_QUEUED;
    if (!job_state_named(name, &state, error))
      return false;
    filter->states |= STATE_BIT(state);
  }
  return true;
}

static bool parse_count(Pair pair, int64_t most, int64_t *count, Error *error) {
  if (!text_to_integer(pair.value, count) || *count < 0)
    return FAIL(error, ERROR_BAD_PARAMETER, "%s is '%.*s'; give a whole number", pair.name.data,
                TEXT_ARGS(pair.value));
  *count = *count < most ? *count : most;
  return true;
}

static bool take_parameter(JobList *list, Pair pair, Error *error) {
  if (text_consume(&pair.name, TEXT("label.")))
    return json_put(list->labels, pair.name.data, json_string(pair.value.data), error);
  if (text_is(pair.name, "state"))
    return parse_states(pair.value, &list->filter, error);
  if (text_is(pair.name, "limit"))
    return parse_count(pair, LARGEST_PAGE, &list->filter.limit, error);
  if (text_is(pair.name, "offset"))
    return parse_count(pair, INT64_MAX, &list->filter.offset, error);
  return fail_unknown_parameter(
      pair.name, (const char *const[]){"state", "label.KEY", "limit", "offset", NULL}, error);
}

bool handle_job_list(Request *request, Error *error) {
  JobList *list = state_new(request, sizeof *list, release, error);
  if (!list || !(list->labels = json_build(error, "{}")))
    return false;
  list->filter = (JobFilter){.labels = list->labels, .limit = DEFAULT_PAGE};
  for (size_t i = 0; i < request->query.count; i++)
    if (!take_parameter(list, request->query.items[i], error))
      return false;
  return request_offload(request, LANE_QUERY, search);
}
