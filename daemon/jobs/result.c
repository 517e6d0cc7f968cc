#include "daemon/jobs/result.h"

#include "analysis/base/file.h"
#include "analysis/table/error_table.h"
#include "daemon/store/files.h"
#include "daemon/store/records.h"

static bool check_requested(const JobRecord *job, Text type, Error *error) {
  Nearest nearest = {.wanted = type};
  JSON_EACH(analysis, json_object_get(job->request, "analyses")) {
    if (text_is(type, json_string_at(analysis, "name")))
      return true;
    nearest_offer(&nearest, json_string_at(analysis, "name"));
  }
  return FAIL(error, ERROR_NOT_FOUND,
              "job %s has no result '%.*s'; the nearest is '%s'. For another type on the same "
              "inputs, post a job with input=%s",
              job->id.text, TEXT_ARGS(type), nearest.best, job->id.text);
}

static bool check_ended(const JobRecord *job, Error *error) {
  return job_state_has_ended(job->state) ||
         FAIL(error, ERROR_NOT_READY, "job %s is %s; wait for it with /v1/jobs/%s?wait=60",
              job->id.text, job_state_name(job->state), job->id.text);
}

static bool check_no_error(const json_t *holder, Error *error) {
  const json_t *cause = json_object_get(holder, "error");
  if (json_is_object(cause))
    json_to_error(cause, error);
  return !json_is_object(cause);
}

static bool check_whole(const json_t *result, Error *error) {
  if (strcmp(json_string_at(result, "state"), "partial") != 0)
    return true;
  const json_t *first = json_array_get(json_object_get(result, "failures"), 0);
  json_to_error(first, error);
  error->code = ERROR_PARTIAL_RESULT;
  return FAIL_WITHIN(error,
                     "some inputs failed, so the result is partial; add partial=1 to take it as it "
                     "is. The first is %s",
                     json_string_at(first, "module"));
}

const json_t *result_find(const JobRecord *job, Text type, bool allow_partial, Error *error) {
  const json_t *result =
      json_object_getn(json_object_get(job->outcome, "results"), type.data, type.size);
  bool usable =
      check_requested(job, type, error) && check_ended(job, error) &&
      check_no_error(job->outcome, error) &&
      (result || FAIL(error, ERROR_STORE_DAMAGED, "the job's outcome lacks the result")) &&
      check_no_error(result, error) && (allow_partial || check_whole(result, error));
  return usable ? result : NULL;
}

static bool optional_bytes(const json_t *string, Arena *arena, const char **bytes, Error *error) {
  Text text = {0};
  if (json_is_string(string) && !json_to_bytes(string, arena, &text, error))
    return false;
  *bytes = text.data;
  return true;
}

bool result_open(const JobRecord *job, const json_t *result, Arena *arena, TableSource *source,
                 Error *error) {
  *source = (TableSource){.section = {store_read(job->id, FOLDER_RESULTS, error),
                                      (uint64_t)json_integer_at(result, "offset"),
                                      (uint64_t)json_integer_at(result, "size")},
                          .rows = (uint64_t)json_integer_at(result, "rows"),
                          .scratch_directory = store_scratch_directory()};
  const json_t *corpus_dir = json_object_get(json_object_get(job->request, "source"), "given_as");
  return (file_adopt(arena, source->section.file, error) ||
          records_fail_if_deleted(job->id, error)) &&
         optional_bytes(corpus_dir, arena, &source->corpus_dir, error) &&
         optional_bytes(json_object_get(job->outcome, "own_project"), arena, &source->own_project,
                        error);
}

// A job that ended before its finish step has no stored table, only the cause.
static bool tabulate_cause(const JobRecord *job, Arena *arena, TableSource *source, Error *error) {
  int file = file_scratch(store_scratch_directory(), error);
  if (!file_adopt(arena, file, error))
    return false;
  Error cause;
  json_to_error(json_object_get(job->outcome, "error"), &cause);
  Value nothing = value_text(TEXT(""));
  Value row[] = {nothing,
                 nothing,
                 nothing,
                 nothing,
                 value_string(error_code_name(cause.code)),
                 value_string(cause.message)};
  bool failed = job->state == JOB_FAILED;
  SCOPED(row_writer_free) RowWriter writer = {0};
  row_writer_start(&writer, file, 0);
  row_writer_schema(&writer, fault_schema);
  if (failed)
    row_writer_row(&writer, CHANNEL_ROWS, fault_schema, row);
  if (!row_writer_end(&writer, error))
    return false;
  *source = (TableSource){.section = {file, 0, writer.flushed},
                          .rows = failed,
                          .scratch_directory = store_scratch_directory()};
  return true;
}

bool result_open_errors(const JobRecord *job, Arena *arena, TableSource *source, Error *error) {
  const json_t *stored = json_object_get(job->outcome, "errors");
  if (!check_ended(job, error))
    return false;
  return stored ? result_open(job, stored, arena, source, error)
                : tabulate_cause(job, arena, source, error);
}
