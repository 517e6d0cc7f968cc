// Each function's annotated instructions, as `llvm-remarkutil annotation-count` gives them.
#include "analysis/stats/analysis.h"
#include "analysis/stats/remarks/function_counts.h"

static const Parameter parameters[] = {
    {.name = "annotation_type",
     .kind = PARAMETER_TEXT,
     .help = "The annotation to count, such as auto-init",
     .required = true},
    USE_DEBUG_LOC_PARAMETER,
    REMARK_FILTER_PARAMETERS,
};

static const Column columns[FUNCTION_COUNT_WIDTH] = {
    FUNCTION_COUNT_KEYS,
    COLUMN("Count", INTEGER, SUM, "Its instructions that have the annotation"),
};

static bool prepare(const Arguments *arguments, Arena *arena, const void **settings, Error *error) {
  const char *type = argument_string(arguments, "annotation_type");
  FunctionCounts counts = {
      .remark_name = "AnnotationSummary",
      .figure_key = "count",
      .wanted_type = type,
      .columns = columns,
      .if_empty = arena_printf(
          arena, error,
          "annotation_count is empty: it needs AnnotationSummary remarks of the type '%s'", type)};
  return counts.if_empty && function_counts_prepare(counts, arguments, arena, settings, error);
}

ANALYSIS(annotation_count) = {
    .name = "annotation_count",
    .version = 1,
    .help = "The number of instructions with an annotation in each function, from remarks. It "
            "replaces llvm-remarkutil annotation-count.",
    .parameters = PARAMETERS_OF(parameters),
    .columns = SCHEMA_OF(columns),
    .mapped_columns = SCHEMA_OF(function_count_mapped_columns),
    .plan = {.reads = READS_REMARKS, .cost = 1, .prepare = prepare},
    .map = function_counts_map,
    .finish = function_counts_finish,
};
