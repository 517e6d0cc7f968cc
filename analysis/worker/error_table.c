// The last stage of a finish task: the error table, and each result's first faults.
#include "analysis/worker/finisher.h"

enum { FAULTS_PER_RESULT = 5 };

static json_t *fault_to_json(const Value *row) {
  SCOPED(json_release) json_t *fault = json_object();
  for (size_t i = 0; i < FAULT_WIDTH; i++)
    if (json_object_set_new(fault, fault_schema.columns[i].name, json_bytes(row[i].text)) != 0)
      return NULL;
  return json_incref(fault);
}

static bool fail_result_with(Result *result, const Value *row, Error *error) {
  SCOPED(buffer_free) Buffer message = {0};
  SCOPED(buffer_free) Buffer code = {0};
  origin_append(&message, row);
  buffer_append(&message, TEXT(": "));
  buffer_append(&message, row[FAULT_MESSAGE].text);
  buffer_append(&code, row[FAULT_CODE].text);
  if (!buffer_string(&message, error) || !buffer_string(&code, error))
    return false;
  error_set(&result->failure, error_code_named(code.data), "%s", message.data);
  return true;
}

static bool add_fault(Finisher *finisher, RowWriter *writer, const Value *row, Error *error) {
  row_writer_row(writer, CHANNEL_ROWS, fault_schema, row);
  finisher->errors.rows++;
  Text analysis = row[FAULT_ANALYSIS].text;
  for (size_t i = 0; i < finisher->job.count; i++) {
    Result *result = &finisher->results[i];
    size_t earlier = json_array_size(result->first_faults);
    if (earlier == FAULTS_PER_RESULT ||
        (analysis.size && !text_is(analysis, finisher->job.analyses[i].analysis->name)))
      continue;
    if (earlier == 0 && result->ending == RESULT_INPUTS_FAILED &&
        !fail_result_with(result, row, error))
      return false;
    if (!json_push(result->first_faults, fault_to_json(row), error))
      return false;
  }
  return true;
}

static bool add_input_faults(Finisher *finisher, RowWriter *writer, Error *error) {
  SCOPED(shard_reader_free) ShardReader reader = {.shards = &finisher->shards};
  for (Value row[FAULT_WIDTH]; shard_reader_row(&reader, CHANNEL_ERRORS, fault_schema, row);)
    if (!add_fault(finisher, writer, row, error))
      return false;
  return shard_reader_check(&reader, error);
}

static bool add_finish_faults(Finisher *finisher, RowWriter *writer, Error *error) {
  for (size_t i = 0; i < finisher->job.count; i++) {
    const Result *result = &finisher->results[i];
    if (result->ending != RESULT_FINISH_FAILED)
      continue;
    Value row[FAULT_WIDTH] = {value_string(""),
                              value_string(""),
                              value_string(""),
                              value_string(finisher->job.analyses[i].analysis->name),
                              value_string(error_code_name(result->failure.code)),
                              value_string(result->failure.message)};
    if (!add_fault(finisher, writer, row, error))
      return false;
  }
  return true;
}

bool finisher_write_errors(Finisher *finisher, Error *error) {
  SCOPED(row_writer_free) RowWriter writer = {0};
  row_writer_start(&writer, finisher->output, finisher->output_size);
  row_writer_schema(&writer, fault_schema);
  return (finisher->inputs.failed == 0 || add_input_faults(finisher, &writer, error)) &&
         add_finish_faults(finisher, &writer, error) &&
         finisher_end_table(finisher, &writer, &finisher->errors, error);
}
