#include "analysis/table/outcomes.h"

static const Column outcome_columns[OUTCOME_WIDTH] = {{.name = "continues", .type = TYPE_BOOLEAN},
                                                      {.name = "hash", .type = TYPE_UNSIGNED},
                                                      {.name = "statuses"},
                                                      {.name = "key"},
                                                      {.name = "direct", .type = TYPE_BOOLEAN}};
const Schema outcome_schema = SCHEMA_OF(outcome_columns);

InputCounts statuses_count(Text statuses, bool read_directly) {
  bool failed = memchr(statuses.data, UNIT_FAILED, statuses.size);
  bool computed = memchr(statuses.data, UNIT_SUCCEEDED, statuses.size);
  return (InputCounts){.succeeded = !failed,
                       .failed = failed,
                       .cached = !failed && !computed,
                       .direct = !failed && read_directly};
}

bool outcomes_count(Section shard, InputCounts *counts, Error *error) {
  SCOPED(row_reader_free) RowReader reader = {0};
  row_reader_start(&reader, shard);
  for (Value row[OUTCOME_WIDTH]; row_reader_row(&reader, CHANNEL_OUTCOMES, outcome_schema, row);)
    if (!row[OUTCOME_CONTINUES].integer && !row[OUTCOME_STATUSES].is_null)
      input_counts_add(
          counts, statuses_count(row[OUTCOME_STATUSES].text, row[OUTCOME_DIRECT].integer != 0));
  return row_reader_check(&reader, error);
}
