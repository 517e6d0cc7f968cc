// The state of a finish task, and its three stages in order.
#pragma once

#include "analysis/table/groups.h"
#include "analysis/table/job_outcome.h"
#include "analysis/worker/job.h"
#include "analysis/worker/shard.h"
#include "analysis/worker/warnings.h"

typedef struct {
  // From the tally. An input that failed in listing counts as failed for every result.
  uint64_t succeeded_inputs;
  uint64_t failed_inputs;
  uint64_t mapped_rows;
  Groups tallies; // Rows of note_schema.

  enum {
    RESULT_WRITTEN,
    RESULT_NO_INPUT,
    RESULT_INPUTS_FAILED,
    RESULT_FINISH_FAILED,
  } ending;
  Error failure; // For any ending but the first.
  StoredTable table;
  json_t *file; // From finish_as_file, or NULL.
  json_t *first_faults;
} Result;

typedef struct {
  Job job;
  Shards shards;
  Result *results; // One for each of the job's analyses.
  InputCounts inputs;
  Warnings warnings;       // On the whole job. They come first, so that no flood of the others
  Warnings input_warnings; // can push them out.
  int output;
  uint64_t output_size;
  StoredTable errors;
  StoredTable input_table;
} Finisher;

int64_t result_tally(const Result *result, const char *name);

// Reads all the shards once: checks them, counts inputs and rows, and gathers the notes.
MUST_CHECK bool finisher_tally(Finisher *finisher, Error *error);
// Adds one result's table to the output. A finish step that fails ends only that result.
MUST_CHECK bool finisher_write_result(Finisher *finisher, size_t number, Error *error);
// Adds the error table, and gives each result its first faults.
MUST_CHECK bool finisher_write_errors(Finisher *finisher, Error *error);

// Ends the row file that was started at `output_size`, and says where it lies.
MUST_CHECK bool finisher_end_table(Finisher *finisher, RowWriter *writer, StoredTable *table,
                                   Error *error);
