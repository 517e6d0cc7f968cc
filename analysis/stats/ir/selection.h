// The parameters `include` and `exclude`, which choose functions by name.
#pragma once

#include "analysis/ir/definitions.h"
#include "analysis/stats/analysis.h"

// Two items of an analysis's array of parameters.
#define SELECTION_PARAMETERS                                                                       \
  {.name = "include",                                                                              \
   .kind = PARAMETER_TEXTS,                                                                        \
   .help = "Only this function, by its mangled or demangled name; spaces are ignored"},            \
      {.name = "exclude",                                                                          \
       .kind = PARAMETER_TEXTS,                                                                    \
       .help = "Not this function, named as for include. The two do not go together"}

typedef struct Selection Selection;

MUST_CHECK const Selection *selection_read(const Arguments *arguments, Arena *arena, Error *error);
// One that includes the functions that any parameter of the kind PARAMETER_TEXTS names.
MUST_CHECK const Selection *selection_of(Argument given, Arena *arena, Error *error);
// A ready-made prepare step, whose settings are the Selection.
MUST_CHECK bool prepare_selection(const Arguments *arguments, Arena *arena, const void **settings,
                                  Error *error);

// Both of these note the names that matched, for selection_warn.
// Drops the functions that are not selected, and keeps the order of the rest.
MUST_CHECK bool selection_filter(const Selection *selection, Mapping *mapping,
                                 Definitions *definitions, Error *error);
// Whether something is selected that goes by any of `count` symbols.
MUST_CHECK bool selection_takes(const Selection *selection, Mapping *mapping, const Text *symbols,
                                size_t count, bool *taken, Error *error);

// For the finish step: a warning for each name that matched in no input.
void selection_warn(const Selection *selection, Finishing *finishing);
