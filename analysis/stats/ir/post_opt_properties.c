// The properties of each function after llvm-extract and the pipeline.
#include "analysis/ir/llvm.h"
#include "analysis/ir/llvm_census.h"
#include "analysis/ir/optimize.h"
#include "analysis/stats/ir/tables.h"

static const Column columns[] = {ORIGIN_COLUMNS, IR_FUNCTION_COLUMN(IN_NAME), PROPERTY_COLUMNS};

static bool optimize_and_count(const Isolated *isolated, const void *optimization, Buffer *output,
                               Error *error) {
  if (!optimization_run(optimization, isolated->module, isolated->machine, error))
    return false;
  // A pass may have freed the function, or split parts off it, which then come after it.
  EACH_FUNCTION(function, isolated->module) {
    Census census;
    if (LLVMIsDeclaration(function))
      continue;
    if (!llvm_function_census(function, &census, error))
      return false;
    buffer_append(output, (Text){(const char *)&census.properties, sizeof census.properties});
    return true;
  }
  return FAIL(error, ERROR_ANALYSIS_FAILED, "the pipeline removed the function");
}

static bool write_row(Mapping *mapping, Text function, Text output, UNUSED Error *error) {
  Properties properties;
  memcpy(&properties, output.data, sizeof properties);
  map_function_properties(mapping, function, &properties);
  return true;
}

static bool map(Mapping *mapping, Error *error) {
  return map_isolated(mapping, (IsolatedSteps){optimize_and_count, .handle = write_row}, error);
}

ANALYSIS(post_opt_properties) = {
    .name = "post_opt_properties",
    .version = 1,
    .help =
        "LLVM's 49 properties of each function, optimized alone in its module and without optnone",
    .parameters = PARAMETERS_OF(pipeline_parameters),
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_IR,
             .cost = COST_OF_ISOLATING,
             .prepare = prepare_pipeline_without_optnone},
    .map = map,
};
