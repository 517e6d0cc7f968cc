// Each function's machine instructions, as `llvm-remarkutil instruction-count` gives them.
#include "analysis/stats/analysis.h"
#include "analysis/stats/remarks/function_counts.h"

static const Parameter parameters[] = {USE_DEBUG_LOC_PARAMETER, REMARK_FILTER_PARAMETERS};

static const Column columns[FUNCTION_COUNT_WIDTH] = {
    FUNCTION_COUNT_KEYS,
    COLUMN("InstructionCount", INTEGER, SUM, "Its machine instructions"),
};

static bool prepare(const Arguments *arguments, Arena *arena, const void **settings, Error *error) {
  FunctionCounts counts = {
      .remark_name = "InstructionCount",
      .figure_key = "NumInstructions",
      .columns = columns,
      .if_empty =
          "instruction_count is empty: it needs InstructionCount remarks, " FROM_CODE_GENERATION};
  return function_counts_prepare(counts, arguments, arena, settings, error);
}

ANALYSIS(instruction_count) = {
    .name = "instruction_count",
    .version = 1,
    .help = "The number of machine instructions in each function, from remarks. It replaces "
            "llvm-remarkutil instruction-count.",
    .parameters = PARAMETERS_OF(parameters),
    .columns = SCHEMA_OF(columns),
    .mapped_columns = SCHEMA_OF(function_count_mapped_columns),
    .plan = {.reads = READS_REMARKS, .cost = 1, .prepare = prepare},
    .map = function_counts_map,
    .finish = function_counts_finish,
};
