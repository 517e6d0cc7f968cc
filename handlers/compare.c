// GET /v1/compare/{type}: the difference between two jobs' results.
#include "daemon/jobs/arguments.h"
#include "daemon/jobs/reference.h"
#include "daemon/jobs/result.h"
#include "handlers/results.h"
#include "handlers/routes.h"
#include "handlers/support.h"

static const char *const parameters[] = {
    "base", "head", "unchanged", "layout", "partial", SHAPE_PARAMETER_NAMES, NULL};

typedef struct {
  Download download; // For the type, the format and the shape.
  Text base;
  Text head;
  ComparedJobs jobs;
  size_t warnings;
} Comparing;

static void release(void *state) {
  Comparing *comparing = state;
  download_free(&comparing->download);
  record_free(&comparing->jobs.base.job);
  record_free(&comparing->jobs.head.job);
}

static bool set_reference(Text *reference, Pair parameter, Error *error) {
  if (reference->size > 0)
    return FAIL(error, ERROR_BAD_PARAMETER, "'%.*s' is given twice", TEXT_ARGS(parameter.name));
  *reference = parameter.value;
  return true;
}

static bool set_parameter(Comparing *comparing, Arena *arena, Pair parameter, Error *error) {
  if (text_is(parameter.name, "base"))
    return set_reference(&comparing->base, parameter, error);
  if (text_is(parameter.name, "head"))
    return set_reference(&comparing->head, parameter, error);
  if (text_is(parameter.name, "unchanged"))
    return parse_flag("unchanged", parameter.value, &comparing->jobs.with_unchanged, error);
  if (!text_is(parameter.name, "layout"))
    return download_set(&comparing->download, arena, parameter, error);
  comparing->jobs.as_size_diff = text_is(parameter.value, "size-diff");
  return comparing->jobs.as_size_diff || text_is(parameter.value, "table") ||
         FAIL(error, ERROR_BAD_PARAMETER, "layout is table or size-diff, not '%.*s'",
              TEXT_ARGS(parameter.value));
}

static bool check_parameters(const Comparing *comparing, Error *error) {
  const Download *download = &comparing->download;
  if (download->format == FORMAT_RAW)
    return FAIL(error, ERROR_BAD_PARAMETER, "%s gives a file, and only tables can be compared",
                download->type.data);
  if (comparing->base.size == 0 || comparing->head.size == 0)
    return FAIL(error, ERROR_BAD_PARAMETER,
                "'%s' is missing; give a job's id or latest:KEY=VALUE,... for both base and head",
                comparing->base.size == 0 ? "base" : "head");
  if (comparing->jobs.as_size_diff && (download->format != FORMAT_JSON || download->shape.given))
    return FAIL(error, ERROR_BAD_PARAMETER,
                "layout=size-diff is a JSON document and no table, so it has no other format and "
                "cannot be shaped");
  return true;
}

static bool find_results(Comparing *comparing, Request *request, Error *error) {
  const Download *download = &comparing->download;
  Compared *base = &comparing->jobs.base;
  Compared *head = &comparing->jobs.head;
  if (!reference_resolve(comparing->base, &base->job, error) ||
      !result_follow_join(&base->job, download->type, error))
    return FAIL_WITHIN(error, "base");
  if (!reference_resolve(comparing->head, &head->job, error) ||
      !result_follow_join(&head->job, download->type, error))
    return FAIL_WITHIN(error, "head");
  base->result = result_find(&base->job, download->type, download->allow_partial, error);
  if (base->result)
    head->result = result_find(&head->job, download->type, download->allow_partial, error);
  if (head->result)
    return true;
  result_explain_failure(request, base->result ? &head->job : &base->job, download->type,
                         json_sprintf("/v1/compare/%s%s%.*s?base=%s&head=%s&partial=1",
                                      download->type.data, request->extension.size ? "." : "",
                                      TEXT_ARGS(request->extension), base->job.id.text,
                                      head->job.id.text),
                         error);
  return FAIL_WITHIN(error, "%s", base->result ? "head" : "base");
}

// `text` stands for `count` warnings. It may be the NULL of a failure.
static bool warn(Request *request, size_t count, const char *text, Error *error) {
  ((Comparing *)request->state)->warnings += count;
  return text && reply_header(request, "Irstat-Warning", text, error);
}

static bool warn_of_job(Request *request, const char *side, const JobRecord *job, Error *error) {
  size_t count = json_array_size(job->outcome->warnings);
  return count == 0 ||
         warn(request, count,
              arena_printf(&request->arena, error, "the %s job has warnings; see /v1/jobs/%s", side,
                           job->id.text),
              error);
}

static bool warn_of_hashes(Request *request, const ComparedJobs *jobs, Error *error) {
  const char *base = jobs->base.job.outcome->llvm_version;
  const char *head = jobs->head.job.outcome->llvm_version;
  return strcmp(base, head) == 0 ||
         warn(request, 1,
              arena_printf(&request->arena, error,
                           "the base was hashed by LLVM %s and the head by LLVM %s, so equal code "
                           "may have different hashes; run the older job again with input=REF",
                           base, head),
              error);
}

static bool warn_of_parameters(Request *request, const ComparedJobs *jobs, Error *error) {
  const JobRequest *base = jobs->base.job.request;
  const JobRequest *head = jobs->head.job.request;
  return (json_equal(base->filters, head->filters) &&
          json_equal(request_analysis(base, jobs->type)->arguments,
                     request_analysis(head, jobs->type)->arguments)) ||
         warn(request, 1,
              "the two jobs ran with different parameters or filters, which may be what differs",
              error);
}

static bool add_headers(Comparing *comparing, Request *request, bool has_hashes, Error *error) {
  const ComparedJobs *jobs = &comparing->jobs;
  if ((has_hashes && !warn_of_hashes(request, jobs, error)) ||
      !warn_of_parameters(request, jobs, error) ||
      !warn_of_job(request, "base", &jobs->base.job, error) ||
      !warn_of_job(request, "head", &jobs->head.job, error))
    return false;
  const char *count = arena_printf(&request->arena, error, "%zu", comparing->warnings);
  return count && reply_header(request, "Irstat-Warnings", count, error);
}

static bool stream_comparison(Request *request, Error *error) {
  Comparing *comparing = request->state;
  Download *download = &comparing->download;
  ComparedJobs *jobs = &comparing->jobs;
  jobs->type = download->type.data;
  if (jobs->as_size_diff)
    download->format = FORMAT_RAW; // The worker writes the JSON document itself.
  TableSource table;
  bool has_hashes = false;
  return find_results(comparing, request, error) &&
         derive_comparison(&download->derivation, jobs, &table, &has_hashes, error) &&
         download_reply(download, request, &table, error) &&
         add_headers(comparing, request, has_hashes, error);
}

bool handle_compare(Request *request, Error *error) {
  Comparing *comparing = state_new(request, sizeof *comparing, release, error);
  if (!comparing || !query_allow_only(request, parameters, error) ||
      !download_start(&comparing->download, request, request_capture(request, "type"), error))
    return false;
  for (size_t i = 0; i < request->query.count; i++)
    if (!set_parameter(comparing, &request->arena, request->query.items[i], error))
      return false;
  return check_parameters(comparing, error) &&
         download_derive(&comparing->download, request, stream_comparison);
}
