#include "daemon/jobs/result.h"

#include "analysis/base/file.h"
#include "analysis/table/error_table.h"
#include "daemon/store/files.h"
#include "daemon/store/records.h"

static bool check_requested(const JobRecord *job, Text type, Error *error) {
  Nearest nearest = {.wanted = type};
  for (size_t i = 0; i < job->request->analysis_count; i++) {
    if (text_is(type, job->request->analyses[i].type))
      return true;
    nearest_offer(&nearest, job->request->analyses[i].type);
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

static bool check_no_error(const json_t *cause, Error *error) {
  if (cause)
    json_to_error(cause, error);
  return !cause;
}

static bool check_whole(const JobResult *result, Error *error) {
  if (result->state != RESULT_PARTIAL)
    return true;
  const json_t *first = json_array_get(result->failures, 0);
  json_to_error(first, error);
  error->code = ERROR_PARTIAL_RESULT;
  return FAIL_WITHIN(error,
                     "some inputs failed, so the result is partial; add partial=1 to take it as it "
                     "is. The first is %s",
                     json_string_at(first, "module"));
}

bool result_is_joined(const JobRecord *joined, const char *type) {
  return joined->state != JOB_CANCELLED && request_analysis(joined->request, type);
}

bool result_follow_join(JobRecord *job, Text type, Error *error) {
  SCOPED(records_free) JobRecords joined = {0};
  if (request_analysis(job->request, type.data))
    return true;
  if (!records_find_joined(job->id, &joined, error))
    return false;
  for (size_t i = 0; i < joined.count; i++)
    if (result_is_joined(&joined.items[i], type.data)) {
      record_free(job);
      *job = record_copy(&joined.items[i]);
      break;
    }
  return true;
}

bool result_check_ended(const JobRecord *job, Error *error) {
  return check_ended(job, error) && check_no_error(job->outcome->error, error);
}

const JobResult *result_find(const JobRecord *job, Text type, bool allow_partial, Error *error) {
  const JobResult *result = job_outcome_result(job->outcome, type);
  bool usable =
      check_requested(job, type, error) && result_check_ended(job, error) &&
      (result || FAIL(error, ERROR_STORE_DAMAGED, "the job's outcome lacks the result")) &&
      check_no_error(result->error, error) && (allow_partial || check_whole(result, error));
  return usable ? result : NULL;
}

static bool optional_bytes(const json_t *string, Arena *arena, const char **bytes, Error *error) {
  Text text = {0};
  if (json_is_string(string) && !json_to_bytes(string, arena, &text, error))
    return false;
  *bytes = text.data;
  return true;
}

static bool open_table(const JobRecord *job, StoredTable table, Arena *arena, TableSource *source,
                       Error *error) {
  *source = (TableSource){
      .section = {store_read(job->id, FOLDER_RESULTS, error), table.offset, table.size},
      .rows = table.rows};
  return (file_adopt(arena, source->section.file, error) ||
          records_fail_if_deleted(job->id, error)) &&
         (source->path = store_path(job->id, FOLDER_RESULTS, arena, error)) &&
         optional_bytes(job->request->source.given_as, arena, &source->corpus_dir, error) &&
         optional_bytes(job->outcome->own_project, arena, &source->own_project, error);
}

bool result_open(const JobRecord *job, const JobResult *result, Arena *arena, TableSource *source,
                 Error *error) {
  return open_table(job, result->table, arena, source, error);
}

// A job that ended before its finish step has no stored table, only the cause.
static bool tabulate_cause(const JobRecord *job, Arena *arena, TableSource *source, Error *error) {
  int file = file_scratch(store_scratch_directory(), error);
  const char *path = file_adopt(arena, file, error) ? store_temporary_path(arena, error) : NULL;
  if (!path)
    return false;
  Error cause;
  json_to_error(job->outcome->error, &cause);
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
  *source = (TableSource){.path = path, .section = {file, 0, writer.flushed}, .rows = failed};
  return file_link(file, path, error);
}

bool result_open_errors(const JobRecord *job, Arena *arena, TableSource *source, Error *error) {
  if (!check_ended(job, error))
    return false;
  return job->outcome->error ? tabulate_cause(job, arena, source, error)
                             : open_table(job, job->outcome->errors, arena, source, error);
}

bool result_open_inputs(const JobRecord *job, Arena *arena, TableSource *source, Error *error) {
  if (!check_ended(job, error))
    return false;
  if (job->outcome->input_table.size)
    return open_table(job, job->outcome->input_table, arena, source, error);
  return check_no_error(job->outcome->error, error) &&
         FAIL(error, ERROR_NOT_FOUND,
              "job %s is from a release that kept no table of inputs; post a job with input=%s",
              job->id.text, job->id.text);
}
