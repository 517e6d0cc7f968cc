// The columns and rows that several IR analyses have in common.
#pragma once

#include "analysis/ir/isolation.h"
#include "analysis/stats/ir/shared.h"

#define IR_FUNCTION_COLUMN(joined) FUNCTION_COLUMN(joined, "The function; @N if it has no name")

#define HASH_COLUMN(name)                                                                          \
  COLUMN_AS(FIGURE, HASH, name, TEXT, SAME, "16 hex digits; they differ between LLVM versions")

// These two lists end in a comma.
#define PROPERTY_COLUMNS FUNCTION_PROPERTIES(PROPERTY_COLUMN)
#define PROPERTY_COLUMN(name, merge, help) COLUMN(#name, INTEGER, merge, help),
#define OPCODE_COLUMNS OPCODES(OPCODE_COLUMN)
#define OPCODE_COLUMN(name) COLUMN(#name, INTEGER, SUM, #name " instructions"),

// A row of IR_FUNCTION_COLUMN and PROPERTY_COLUMNS.
void map_function_properties(Mapping *mapping, Text function, const Properties *properties);

// Whole map steps, each for one analysis of the module as given and one after its pipeline.
MUST_CHECK bool map_module_properties(Mapping *mapping, Error *error);
MUST_CHECK bool map_module_opcodes(Mapping *mapping, Error *error);
MUST_CHECK bool map_function_hashes(Mapping *mapping, Error *error);
MUST_CHECK bool map_lowered_size(Mapping *mapping, Error *error);

// What the analyses that optimize have in common: the `pipeline` parameter, and its results.

// For Plan.cost.
enum { COST_OF_OPTIMIZING = 1000, COST_OF_LOWERING = 1500, COST_OF_ISOLATING = 6000 };

#define CPU_PARAMETER                                                                              \
  {.name = "cpu",                                                                                  \
   .kind = PARAMETER_TEXT,                                                                         \
   .help = "The processor to optimize for, such as znver4, in place of each function's own"}
#define PIPELINE_PARAMETERS                                                                        \
  {.name = "pipeline",                                                                             \
   .kind = PARAMETER_TEXT,                                                                         \
   .help = "A pass pipeline, as for opt -passes",                                                  \
   .fallback = "default<O3>"},                                                                     \
      CPU_PARAMETER

extern const Parameter pipeline_parameters[2];
MUST_CHECK bool optimization_read(const Arguments *arguments, bool drops_optnone, Arena *arena,
                                  Optimization *optimization, Error *error);
// The settings of both are an Optimization. Which analyses drop optnone follows
// module_statistics.py.
MUST_CHECK bool prepare_pipeline(const Arguments *arguments, Arena *arena, const void **settings,
                                 Error *error);
MUST_CHECK bool prepare_pipeline_without_optnone(const Arguments *arguments, Arena *arena,
                                                 const void **settings, Error *error);

// Called with the output of the IsolatedWork for one function.
typedef bool OutputHandler(Mapping *mapping, Text function, Text output, Error *error);

typedef struct {
  IsolatedWork *work; // Its context is the analysis's settings.
  OutputHandler *handle;
  // Optional. It says which functions to work on.
  bool (*choose)(Mapping *mapping, Text function, bool *is_chosen, Error *error);
} IsolatedSteps;

// Works on each function in isolation. A function that fails does so alone.
MUST_CHECK bool map_isolated(Mapping *mapping, IsolatedSteps steps, Error *error);
