// The finish task: turns the shards' outputs into the job's results, errors and table of inputs.
#include "analysis/base/file.h"
#include "analysis/worker/fields.h"
#include "analysis/worker/finisher.h"
#include "analysis/worker/input_table.h"
#include "analysis/worker/tasks.h"

#include <fcntl.h>
#include <unistd.h>

static void finisher_free(Finisher *finisher) {
  for (size_t i = 0; finisher->results && i < finisher->job.count; i++) {
    groups_free(&finisher->results[i].tallies);
    json_release(&finisher->results[i].first_faults);
    json_release(&finisher->results[i].file);
  }
  warnings_free(&finisher->warnings);
  warnings_free(&finisher->input_warnings);
  file_close(&finisher->output);
}

bool finisher_end_table(Finisher *finisher, RowWriter *writer, StoredTable *table, Error *error) {
  if (!row_writer_end(writer, error))
    return false;
  table->offset = finisher->output_size;
  table->size = writer->flushed - table->offset;
  finisher->output_size = writer->flushed;
  return true;
}

static bool read_task(const json_t *task, Arena *arena, Finisher *finisher, Error *error) {
  Shards *shards = &finisher->shards;
  const char *const *warnings = NULL;
  size_t warning_count = 0;
  if (!job_read(json_object_get(task, "job"), arena, &finisher->job, error) ||
      !field_string(task, "directory", arena, &shards->directory, error) ||
      !field_strings(task, "shards", arena, &shards->names, &shards->count, error) ||
      !field_strings(task, "warnings", arena, &warnings, &warning_count, error) ||
      !(finisher->results = ARENA_NEW(arena, Result, finisher->job.count, error)))
    return false;
  for (size_t i = 0; i < warning_count; i++)
    warnings_add(&finisher->warnings, text_of(warnings[i]));
  for (size_t i = 0; i < finisher->job.count; i++) {
    finisher->results[i].tallies.schema = note_schema;
    if (!(finisher->results[i].first_faults = json_build(error, "[]")))
      return false;
  }
  finisher->output = field_open_output(task, O_TRUNC, arena, error);
  return finisher->output >= 0;
}

static bool write_empty_table(Finisher *finisher, Result *result, const Analysis *analysis,
                              Error *error) {
  SCOPED(row_writer_free) RowWriter writer = {0};
  row_writer_start(&writer, finisher->output, finisher->output_size);
  row_writer_schema(&writer, analysis_result_columns(analysis));
  result->ending = RESULT_WRITTEN;
  return finisher_end_table(finisher, &writer, &result->table, error);
}

static bool settle_result(Finisher *finisher, size_t number, Error *error) {
  Result *result = &finisher->results[number];
  const Analysis *analysis = finisher->job.analyses[number].analysis;
  if (result->ending == RESULT_FINISH_FAILED)
    return true;
  // A finish step over nothing would give zeros that look like an answer.
  uint64_t consulted = (uint64_t)result_tally(result, CONSULTED_TALLY);
  if (result->succeeded_inputs > consulted ||
      (result->mapped_rows > 0 && (result->failed_inputs || !consulted)))
    return finisher_write_result(finisher, number, error);
  if (result->failed_inputs > 0) {
    result->ending = RESULT_INPUTS_FAILED;
  } else if (finisher->job.analyses[number].is_optional) {
    return write_empty_table(finisher, result, analysis, error);
  } else {
    result->ending = RESULT_NO_INPUT;
    error_set(&result->failure, ERROR_NO_USABLE_INPUT, "%s reads %s, and no input is of that kind",
              analysis->name, analysis_input_name(analysis));
  }
  return true;
}

static bool write_input_table(Finisher *finisher, const json_t *task, Arena *arena, Error *error) {
  Section planned;
  SCOPED(row_writer_free) RowWriter writer = {0};
  row_writer_start(&writer, finisher->output, finisher->output_size);
  return field_open_section(task, "input_table", arena, &planned, error) &&
         input_table_finish(&writer, planned, finisher->inputs.failed ? &finisher->shards : NULL,
                            &finisher->input_table.rows, error) &&
         finisher_end_table(finisher, &writer, &finisher->input_table, error);
}

static bool write_output(Finisher *finisher, Error *error) {
  for (size_t i = 0; i < finisher->job.count; i++)
    if (!settle_result(finisher, i, error))
      return false;
  // A result that failed may have left rows past the end.
  return finisher_write_errors(finisher, error) &&
         (ftruncate(finisher->output, (off_t)finisher->output_size) == 0 ||
          FAIL_SYSTEM(error, "cannot shorten the results"));
}

static json_t *make_reply(const Finisher *finisher, Arena *arena, Error *error) {
  JobOutcome outcome = {.inputs = finisher->inputs,
                        .warnings = json_adopt(arena, warnings_to_json(&finisher->warnings), error),
                        .errors = finisher->errors,
                        .input_table = finisher->input_table,
                        .results = ARENA_NEW(arena, JobResult, finisher->job.count, error),
                        .result_count = finisher->job.count};
  if (!outcome.warnings || !outcome.results)
    return NULL;
  for (size_t i = 0; i < outcome.result_count; i++) {
    const Result *result = &finisher->results[i];
    JobResult *entry = &outcome.results[i];
    *entry = (JobResult){finisher->job.analyses[i].analysis->name,
                         result->failed_inputs ? RESULT_PARTIAL : RESULT_SUCCEEDED, result->table,
                         .failures = result->first_faults, .file = result->file};
    if (result->ending == RESULT_WRITTEN)
      continue;
    entry->state = RESULT_FAILED;
    if (!(entry->error = json_adopt(arena, json_of_error(&result->failure), error)))
      return NULL;
  }
  return job_outcome_to_json(&outcome, error);
}

// The outcome is wrapped, because a reply with an "error" of its own says that the task failed.
static json_t *make_refusal(const Finisher *finisher, json_t *cause, Error *error) {
  SCOPED(json_release) json_t *warnings = warnings_to_json(&finisher->warnings);
  JobOutcome outcome = {.warnings = warnings, .error = cause, .input_table = finisher->input_table};
  return json_build(error, "{s:o}", "refused", job_outcome_to_json(&outcome, error));
}

json_t *finish_task(const json_t *task, Arena *arena, Error *error) {
  SCOPED(finisher_free) Finisher finisher = {.output = -1};
  if (!read_task(task, arena, &finisher, error) || !job_prepare(&finisher.job, arena, error) ||
      !finisher_tally(&finisher, error) || !write_input_table(&finisher, task, arena, error))
    return NULL;
  if (field_given(task, "refusal"))
    return make_refusal(&finisher, json_object_get(task, "refusal"), error);
  if (!write_output(&finisher, error))
    return NULL;
  warnings_add_all(&finisher.warnings, &finisher.input_warnings);
  return make_reply(&finisher, arena, error);
}
