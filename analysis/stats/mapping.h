// What the map step of an analysis can do with one input. The worker implements it.
// The functions that give output return nothing: the worker checks for a failed write afterwards.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/read/input.h"
#include "analysis/table/groups.h"

typedef struct {
  const Input *input;
  const void *settings;
  Arena *arena; // Freed when the map step returns.
  // The job has verify=1, or another of its analyses needs LLVM's module of this input. A direct
  // analysis should then take that module too, so that the input is read once.
  bool uses_llvm;
  Buffer scratch; // For the analysis to build text in. The worker frees it.
} Mapping;

// A value for each mapped column, ORIGIN_COLUMNS left out. The row is copied.
void map_row(Mapping *mapping, const Value *row);
// Gives each row of `groups`.
static inline void map_groups(Mapping *mapping, const Groups *groups) {
  for (size_t i = 0; i < groups->rows.count; i++)
    map_row(mapping, groups->rows.items[i]);
}
// The next bytes of a result that is a file.
void map_bytes(Mapping *mapping, Text bytes);

// Lists the input as failed, but keeps its rows: for damage that reading can go on after.
void map_damage(Mapping *mapping, const Error *damage);
// A warning on the job. The worker adds the input's name.
void map_warning(Mapping *mapping, const char *format, ...) PRINTF_LIKE(2);
// Adds to a named count over all the inputs, which finish_tally reads.
void map_tally(Mapping *mapping, const char *name, int64_t count);
// Says that the direct reader served this input, for the job's `inputs.direct`.
void map_read_directly(Mapping *mapping);

// Runs `work` under a time limit of its own. If it fails, crashes or passes a limit, that function
// alone is listed as failed, and its rows are dropped. After a crash the worker maps the input
// again, and does not call `work` for that function.
void map_function(Mapping *mapping, Text function, bool (*work)(void *context, Error *error),
                  void *context);

// Something that several analyses want from one input, such as its parsed module.
typedef struct {
  // What is being done, for the error table: "reading the module".
  const char *activity;
  // The result lives in `arena`, which is freed after the input's last analysis.
  void *(*make)(Mapping *mapping, const char *variant, Arena *arena, Error *error);
} Shared;

// Makes it once per input and `variant` (such as a pipeline; "" for none), under a time limit of
// its own. A failure is remembered too, and so is a crash: both come back as an ordinary error.
MUST_CHECK void *map_shared(Mapping *mapping, const Shared *shared, const char *variant,
                            Error *error);
