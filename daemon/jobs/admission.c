#include "daemon/jobs/admission.h"

#include "analysis/base/clock.h"
#include "analysis/base/file.h"
#include "daemon/exec/task.h"
#include "daemon/jobs/catalogue.h"
#include "daemon/jobs/corpus_path.h"
#include "daemon/jobs/messages.h"
#include "daemon/jobs/reference.h"
#include "daemon/store/files.h"
#include "daemon/store/records.h"

#include <inttypes.h>

bool admission_check_disk(const Options *options, Error *error) {
  uint64_t available = 0;
  if (!store_free_disk(&available, error))
    return false;
  return available >= options->min_free_disk ||
         FAIL(error, ERROR_DISK_FULL,
              "%" PRIu64 " MiB of disk are free, and jobs need %" PRIu64 " (--min-free-disk)",
              available / MIB, options->min_free_disk / MIB);
}

static bool set_request(JobRecord *record, const JobRequest *request, Error *error) {
  JobRequest *parsed = job_request_parse(job_request_to_json(request, error), error);
  job_request_release(&record->request);
  record->request = parsed;
  return parsed != NULL;
}

static bool take_corpus(const NewJob *new_job, const Options *options, JobRecord *record,
                        Error *error) {
  CorpusPath path;
  if (!corpus_path_resolve("corpus_dir", new_job->corpus_dir, options, &path, error))
    return false;
  SCOPED(json_release) json_t *resolved = json_bytes(text_of(path.resolved));
  SCOPED(json_release) json_t *given = json_bytes(text_of(new_job->corpus_dir));
  JobRequest request = new_job->request;
  request.source = (JobSource){.corpus_dir = resolved, .given_as = given};
  return ((resolved && given) || FAIL_MEMORY(error)) && set_request(record, &request, error);
}

bool admission_share_upload(const JobRecord *earlier, JobId id, Error *error) {
  if (!earlier->request->source.uploads)
    return true;
  SCOPED(file_close) int inputs = store_read(earlier->id, FOLDER_INPUTS, error);
  return (inputs >= 0 && store_keep(id, FOLDER_INPUTS, inputs, error)) ||
         records_fail_if_deleted(earlier->id, error);
}

bool admission_request_again(const JobRecord *earlier, JobRequest request, JobRecord *record,
                             Error *error) {
  SCOPED(json_release) json_t *filters = json_copy(request.filters);
  request.filters = filters;
  request.source = record_source_again(earlier);
  return (json_object_update_missing(filters, earlier->request->filters) == 0 ||
          FAIL_MEMORY(error)) &&
         set_request(record, &request, error);
}

static bool check_can_join(const JobRecord *job, const JobRequest *request, Error *error) {
  if (json_object_size(request->filters) > 0 || json_object_size(request->labels) > 0)
    return FAIL(error, ERROR_BAD_PARAMETER,
                "an analysis that joins a job has that job's filters and labels; for others, post "
                "a job with input=%s",
                job->id.text);
  return job_state_has_ended(job->state) ||
         FAIL(error, ERROR_NOT_READY, "job %s is %s; wait for it with /v1/jobs/%s?wait=60",
              job->id.text, job_state_name(job->state), job->id.text);
}

static bool take_earlier_inputs(const NewJob *new_job, JobRecord *record, Error *error) {
  SCOPED(record_free) JobRecord earlier = {0};
  if (!reference_resolve(text_of(new_job->input), &earlier, error))
    return FAIL_WITHIN(error, "input");
  JobRequest request = new_job->request;
  request.input =
      new_job->joins && earlier.request->joins ? earlier.request->input : earlier.id.text;
  request.origin = record_origin(&earlier);
  request.origin_time = record_input_time(&earlier);
  request.joins = new_job->joins;
  return (!request.joins || check_can_join(&earlier, &request, error)) &&
         admission_request_again(&earlier, request, record, error) &&
         admission_share_upload(&earlier, record->id, error);
}

static bool take_source(const NewJob *new_job, const Options *options, JobRecord *record,
                        Error *error) {
  if (new_job->corpus_dir)
    return take_corpus(new_job, options, record, error);
  if (new_job->input)
    return take_earlier_inputs(new_job, record, error);
  JobRequest request = new_job->request;
  request.source.uploads = new_job->uploads;
  return set_request(record, &request, error) &&
         store_keep(record->id, FOLDER_INPUTS, new_job->spool, error);
}

// Replaces the path of a file on the server with its extent.
static bool resolve_file_argument(const char *name, json_t *values, const Options *options,
                                  Error *error) {
  const char *given = json_string_value(json_array_get(values, 0));
  CorpusPath path;
  if (!given)
    return true;
  if (!corpus_path_resolve(name, given, options, &path, error))
    return false;
  if (!S_ISREG(path.status.st_mode))
    return FAIL(error, ERROR_BAD_PARAMETER, "%s: '%s' is not a file", name, given);
  json_t *extent = json_pack("{s:o, s:i, s:I}", "path", json_bytes(text_of(path.resolved)),
                             "offset", 0, "size", (json_int_t)path.status.st_size);
  return json_array_set_new(values, 0, extent) == 0 || FAIL_MEMORY(error);
}

static bool resolve_file_arguments(RequestedAnalysis requested, const Options *options,
                                   Error *error) {
  const json_t *analysis = catalogue_find(text_of(requested.type), error);
  const char *name = NULL;
  json_t *values = NULL;
  json_object_foreach(requested.arguments, name, values) {
    if (parameter_is(analysis_parameter(analysis, text_of(name)), "file") &&
        !resolve_file_argument(name, values, options, error))
      return false;
  }
  return analysis != NULL;
}

bool admission_needs_worker(const JobRequest *request) {
  for (size_t i = 0; i < request->analysis_count; i++)
    if (json_object_size(request->analyses[i].arguments) > 0)
      return true;
  return false;
}

bool admission_check_arguments(const JobRecord *job, const Options *options, Error *error) {
  if (!admission_needs_worker(job->request))
    return true;
  for (size_t i = 0; i < job->request->analysis_count; i++)
    if (!resolve_file_arguments(job->request->analyses[i], options, error))
      return false;
  SCOPED(json_release) json_t *reply = task_ask(message_check(job, error), options, error);
  return reply != NULL;
}

bool admission_prepare_job(const NewJob *new_job, const Options *options, JobRecord *record,
                           Error *error) {
  *record = (JobRecord){.created_at = wall_clock_milliseconds()};
  if (!admission_check_disk(options, error) || !job_id_generate(&record->id, error))
    return false;
  JobRequest request = new_job->request;
  // Until the paths are resolved, the only extents are those of uploaded parts.
  if ((!request_has_extents(&request) ||
       store_keep(record->id, FOLDER_PARAMETERS, new_job->spool, error)) &&
      admission_check_arguments(&(JobRecord){record->id, .request = &request}, options, error) &&
      take_source(new_job, options, record, error))
    return true;
  store_remove_all(record->id);
  return false;
}

bool admission_store_job(const NewJob *new_job, const Options *options, JobRecord *record,
                         Error *error) {
  if (!admission_prepare_job(new_job, options, record, error))
    return false;
  if (records_insert(record, error))
    return true;
  store_remove_all(record->id);
  return false;
}
