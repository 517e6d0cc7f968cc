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

static bool take_corpus(const char *given, const Options *options, JobRecord *record,
                        Error *error) {
  CorpusPath path;
  return corpus_path_resolve("corpus_dir", given, options, &path, error) &&
         json_put(record->request, "source",
                  json_pack("{s:o, s:o, s:i}", "corpus_dir", json_bytes(text_of(path.resolved)),
                            "given_as", json_bytes(text_of(given)), "unchanged_since", 0),
                  error);
}

static bool take_inputs_of(const JobRecord *earlier, JobRecord *record, Error *error) {
  json_t *source = json_copy(json_object_get(earlier->request, "source"));
  if (!json_put(record->request, "source", source, error))
    return false;
  if (json_object_update_missing(json_object_get(record->request, "filters"),
                                 json_object_get(earlier->request, "filters")) != 0)
    return FAIL_MEMORY(error);
  if (json_object_get(source, "corpus_dir"))
    return record_expect_unchanged(earlier, source, error);
  SCOPED(file_close) int inputs = store_read(earlier->id, FOLDER_INPUTS, error);
  return (inputs >= 0 && store_keep(record->id, FOLDER_INPUTS, inputs, error)) ||
         records_fail_if_deleted(earlier->id, error);
}

static bool take_earlier_inputs(const char *reference, JobRecord *record, Error *error) {
  SCOPED(record_free) JobRecord earlier = {0};
  if (!reference_resolve(text_of(reference), &earlier, error))
    return FAIL_WITHIN(error, "input");
  return take_inputs_of(&earlier, record, error);
}

static bool take_source(const NewJob *new_job, const Options *options, JobRecord *record,
                        Error *error) {
  if (new_job->corpus_dir)
    return take_corpus(new_job->corpus_dir, options, record, error);
  if (new_job->auxiliary_to)
    return take_inputs_of(new_job->auxiliary_to, record, error);
  if (new_job->input)
    return take_earlier_inputs(new_job->input, record, error);
  return json_put(record->request, "source", json_pack("{s:O}", "uploads", new_job->uploads),
                  error) &&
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

static bool take_arguments(const json_t *requested, const Options *options, bool *has_parts,
                           Error *error) {
  const json_t *analysis = catalogue_find(text_of(json_string_at(requested, "name")), error);
  const char *name = NULL;
  json_t *values = NULL;
  json_object_foreach(json_object_get(requested, "arguments"), name, values) {
    JSON_EACH(value, values) {
      *has_parts |= json_is_object(value);
    }
    if (parameter_is(analysis_parameter(analysis, text_of(name)), "file") &&
        !resolve_file_argument(name, values, options, error))
      return false;
  }
  return analysis != NULL;
}

static bool take_parameters(const NewJob *new_job, const Options *options, const JobRecord *record,
                            Error *error) {
  bool has_parts = false;
  JSON_EACH(requested, json_object_get(record->request, "analyses")) {
    if (!take_arguments(requested, options, &has_parts, error))
      return false;
  }
  return !has_parts || store_keep(record->id, FOLDER_PARAMETERS, new_job->spool, error);
}

bool admission_needs_worker(const json_t *request) {
  JSON_EACH(requested, json_object_get(request, "analyses")) {
    if (json_object_size(json_object_get(requested, "arguments")) > 0)
      return true;
  }
  return false;
}

static bool check_arguments(const JobRecord *record, const Options *options, Error *error) {
  if (!admission_needs_worker(record->request))
    return true;
  SCOPED(json_release)
  json_t *reply = task_ask(message_check(record, error), options, error);
  return reply != NULL;
}

// The job is stored as undecided, so there is no moment at which it could be taken for a baseline.
static bool take_gate(const JobId *base, JobRecord *record, Error *error) {
  if (!base)
    return true;
  memcpy(record->verdict, UNDECIDED, sizeof UNDECIDED);
  return json_put(json_object_get(record->request, "gate"), "base_job", json_string(base->text),
                  error);
}

bool admission_store_job(const NewJob *new_job, const Options *options, JobRecord *record,
                         Error *error) {
  *record = (JobRecord){.created_at = wall_clock_milliseconds(),
                        .auxiliary = new_job->auxiliary_to != NULL,
                        .request = json_incref(new_job->request)};
  if (!admission_check_disk(options, error) || !job_id_generate(&record->id, error))
    return false;
  if (take_parameters(new_job, options, record, error) && check_arguments(record, options, error) &&
      take_source(new_job, options, record, error) &&
      take_gate(new_job->gate_base, record, error) && records_insert(record, error))
    return true;
  store_remove_all(record->id);
  return false;
}
