#include "analysis/table/job_outcome.h"

#include <stdlib.h>

static const char *const state_names[] = {"succeeded", "partial", "failed"};

const char *result_state_name(ResultState state) {
  return state_names[state];
}

// These give NULL when out of memory, which json_pack passes on.
static json_t *table_to_json(StoredTable table) {
  return json_pack("{s:I, s:I, s:I}", "offset", (json_int_t)table.offset, "size",
                   (json_int_t)table.size, "rows", (json_int_t)table.rows);
}

static json_t *joined(json_t *first, json_t *second) {
  if (json_object_update(first, second) != 0)
    json_release(&first);
  json_decref(second);
  return first;
}

static json_t *tables_to_json(const JobOutcome *outcome) {
  json_t *results = json_object();
  for (size_t i = 0; i < outcome->result_count; i++) {
    const JobResult *result = &outcome->results[i];
    json_t *members =
        json_pack("{s:s, s:O?, s:O, s:O*}", "state", state_names[result->state], "error",
                  result->error, "failures", result->failures, "file", result->file);
    if (json_object_set_new(results, result->type, joined(members, table_to_json(result->table))) !=
        0)
      json_release(&results);
  }
  return json_pack("{s:o, s:o}", "errors", table_to_json(outcome->errors), "results", results);
}

json_t *job_outcome_to_json(const JobOutcome *outcome, Error *error) {
  json_t *inputs = joined(input_counts_to_json(outcome->inputs),
                          json_pack("{s:I, s:I}", "total", (json_int_t)outcome->total_inputs,
                                    "skipped", (json_int_t)outcome->skipped_inputs));
  json_t *members = json_pack(
      "{s:o, s:O, s:s*, s:s*, s:I, s:O*, s:o}", "inputs", inputs, "warnings", outcome->warnings,
      "llvm_version", outcome->llvm_version, "made_by", outcome->made_by, "newest_change",
      (json_int_t)outcome->newest_change, "own_project", outcome->own_project, "input_table",
      table_to_json(outcome->input_table));
  return json_build(error, "o",
                    joined(members, outcome->error ? json_pack("{s:O}", "error", outcome->error)
                                                   : tables_to_json(outcome)));
}

static bool read_table(json_t *document, StoredTable *table, Error *error) {
  return json_read(document, error, "{s:I, s:I, s:I}", "offset", &table->offset, "size",
                   &table->size, "rows", &table->rows);
}

static bool read_result(json_t *document, JobResult *result, Error *error) {
  const char *state = NULL;
  if (!read_table(document, &result->table, error) ||
      !json_read(document, error, "{s:s, s:o, s:o, s?o}", "state", &state, "error", &result->error,
                 "failures", &result->failures, "file", &result->file))
    return false;
  result->error = json_is_null(result->error) ? NULL : result->error;
  for (result->state = 0; result->state < COUNT_OF(state_names); result->state++)
    if (strcmp(state, state_names[result->state]) == 0)
      return true;
  return FAIL(error, ERROR_INTERNAL, "there is no state '%s'", state);
}

static bool read_tables(JobOutcome *outcome, Error *error) {
  json_t *errors = NULL;
  json_t *results = NULL;
  if (!json_read(outcome->document, error, "{s:o, s:o}", "errors", &errors, "results", &results) ||
      !read_table(errors, &outcome->errors, error))
    return false;
  if (json_object_size(results) == 0)
    return FAIL(error, ERROR_INTERNAL, "it has no results");
  if (!(outcome->results = calloc(json_object_size(results), sizeof(JobResult))))
    return FAIL_MEMORY(error);
  const char *type = NULL;
  json_t *document = NULL;
  json_object_foreach(results, type, document) {
    JobResult *result = &outcome->results[outcome->result_count++];
    result->type = type;
    if (!read_result(document, result, error))
      return FAIL_WITHIN(error, "%s", type);
  }
  return true;
}

static bool read_outcome(JobOutcome *outcome, Error *error) {
  json_t *inputs = NULL;
  json_t *input_table = NULL;
  InputCounts *counts = &outcome->inputs;
  outcome->llvm_version = outcome->made_by = "";
  if (!json_read(outcome->document, error, "{s:o, s:o, s?o, s?s, s?s, s:I, s?o, s?o}", "inputs",
                 &inputs, "warnings", &outcome->warnings, "error", &outcome->error, "llvm_version",
                 &outcome->llvm_version, "made_by", &outcome->made_by, "newest_change",
                 &outcome->newest_change, "own_project", &outcome->own_project, "input_table",
                 &input_table) ||
      (input_table && !read_table(input_table, &outcome->input_table, error)))
    return false;
  outcome->own_project = json_is_string(outcome->own_project) ? outcome->own_project : NULL;
  // Jobs from before the direct reader have no count of its inputs.
  return json_read(inputs, error, "{s:I, s:I, s:I, s:I, s:I, s?I}", "total", &outcome->total_inputs,
                   "skipped", &outcome->skipped_inputs, "succeeded", &counts->succeeded, "failed",
                   &counts->failed, "cached", &counts->cached, "direct", &counts->direct) &&
         (outcome->error || read_tables(outcome, error));
}

JobOutcome *job_outcome_parse(json_t *document, Error *error) {
  SCOPED(json_release) json_t *owned = document;
  if (!owned)
    return NULL;
  SCOPED(job_outcome_release) JobOutcome *outcome = job_outcome_share(calloc(1, sizeof *outcome));
  if (!outcome) {
    FAIL_MEMORY(error);
    return NULL;
  }
  outcome->document = json_incref(owned);
  return read_outcome(outcome, error) || FAIL_WITHIN(error, "the job's outcome")
             ? job_outcome_share(outcome)
             : NULL;
}

JobOutcome *job_outcome_share(JobOutcome *outcome) {
  if (outcome)
    outcome->holders++;
  return outcome;
}

void job_outcome_release(JobOutcome **outcome) {
  if (*outcome && --(*outcome)->holders == 0) {
    json_decref((*outcome)->document);
    free((*outcome)->results);
    free(*outcome);
  }
  *outcome = NULL;
}

const JobResult *job_outcome_result(const JobOutcome *outcome, Text type) {
  for (size_t i = 0; outcome && i < outcome->result_count; i++)
    if (text_is(type, outcome->results[i].type))
      return &outcome->results[i];
  return NULL;
}
