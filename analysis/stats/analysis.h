// What an analysis is. Each is one file that defines one descriptor with ANALYSIS; the API, the
// validation and the reference follow from it. An analysis does no I/O and runs only in workers.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/read/input.h"
#include "analysis/stats/arguments.h"
#include "analysis/stats/finishing.h"
#include "analysis/stats/mapping.h"
#include "analysis/table/schema.h"

// What stands for the `cost` of a direct analysis on bitcode, in a job that does not use LLVM.
enum { COST_OF_READING_DIRECTLY = 4 };

#define CONSULTED_TALLY "consulted"

// The plan step: which inputs the analysis wants, and with what settings.
typedef struct {
  InputKinds reads;
  // Kinds that only add to what the others tell. With none of `reads`, the analysis has no input.
  // The map step must not fail on one, and calls map_tally with CONSULTED_TALLY for each.
  InputKinds consults;
  // Those of `reads` that it leaves alone unless the job names it, as they mean little by
  // themselves.
  InputKinds if_named;
  // Roughly the nanoseconds that mapping takes per byte of input. It sizes the shards.
  unsigned cost;
  // Set where the analysis can do without LLVM's module. `cost` is still that of going through
  // LLVM.
  bool direct;
  // Set where the map step reads Input.provenance. The analysis must be `uncached`.
  bool wants_provenance;
  // Optional. Turns the arguments into the `settings` of the other steps. It also runs when a job
  // is submitted, so a failure here refuses the request before any input is read.
  bool (*prepare)(const Arguments *arguments, Arena *arena, const void **settings, Error *error);
} Plan;

typedef struct {
  const char *name;
  // Part of the cache key: raise it whenever the same input would give other mapped rows.
  unsigned version;
  const char *help;
  Parameters parameters;
  // Set in the one analysis that a job runs if it names none.
  bool is_default;
  // Set in those that `type=auto` runs: the few that give a first look at their kind of input.
  bool is_automatic;
  // Set where a job's sources are the files that this table's rows name. The sources task
  // must know its columns.
  bool marks_sources;

  // The result's columns. A finish step may replace them with ones that depend on the data.
  Schema columns;
  // The columns of the map step's rows, where they are not the result's.
  Schema mapped_columns;
  // Set where the result is a file and not a table. It then has no `columns`, and its steps give
  // bytes with map_bytes and finish_bytes.
  const char *media_type;
  // Set where the mapped rows depend on the input's name, which the cache key leaves out.
  bool uncached;

  Plan plan;
  // Gives the rows of one input. On failure they are dropped, and the input is listed as failed.
  bool (*map)(Mapping *mapping, Error *error);
  // Optional. Turns all the mapped rows into the result; without it they are the result.
  bool (*finish)(Finishing *finishing, Error *error);
} Analysis;

// Defines and registers a descriptor: ANALYSIS(module_size) = {.name = "module_size", ...};
#define ANALYSIS(identifier)                                                                       \
  static const Analysis identifier##_analysis;                                                     \
  __attribute__((used,                                                                             \
                 section("irstat_analyses"))) static const Analysis *const identifier##_entry =    \
      &identifier##_analysis;                                                                      \
  static const Analysis identifier##_analysis
