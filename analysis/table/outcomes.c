#include "analysis/table/outcomes.h"

static const Column outcome_columns[OUTCOME_WIDTH] = {{.name = "continues", .type = TYPE_BOOLEAN},
                                                      {.name = "hash", .type = TYPE_UNSIGNED},
                                                      {.name = "verdicts"},
                                                      {.name = "key"},
                                                      {.name = "direct", .type = TYPE_BOOLEAN}};
const Schema outcome_schema = SCHEMA_OF(outcome_columns);

InputCounts verdicts_count(Text verdicts, bool read_directly) {
  bool failed = memchr(verdicts.data, VERDICT_FAILED, verdicts.size);
  bool computed = memchr(verdicts.data, VERDICT_SUCCEEDED, verdicts.size);
  return (InputCounts){.succeeded = !failed,
                       .failed = failed,
                       .cached = !failed && !computed,
                       .direct = !failed && read_directly};
}

bool outcomes_count(Section shard, InputCounts *counts, Error *error) {
  SCOPED(row_reader_free) RowReader reader = {0};
  row_reader_start(&reader, shard);
  for (Value row[OUTCOME_WIDTH]; row_reader_row(&reader, CHANNEL_OUTCOMES, outcome_schema, row);)
    if (!row[OUTCOME_CONTINUES].integer && !row[OUTCOME_VERDICTS].is_null)
      input_counts_add(
          counts, verdicts_count(row[OUTCOME_VERDICTS].text, row[OUTCOME_DIRECT].integer != 0));
  return row_reader_check(&reader, error);
}
