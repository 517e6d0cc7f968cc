// Writes the description of a module that its profile carries; see analysis/runtime/format.h.
// Failed allocations are sticky until description_encode.
#pragma once

#include "analysis/base/buffer.h"
#include "analysis/instrument/origins.h"
#include "analysis/ir/llvm_census.h"
#include "analysis/runtime/format.h"

typedef struct {
  uint64_t count;
  Buffer bytes;
} DescribedList;

typedef struct {
  DescribedList functions, counters, sites, variables, accesses;
  DescribedList frames, loops, parts, operations, calls;
  Interner names;
  Interner frame_keys; // Each frame as it is written.
  Error failure;
} ModuleDescription;

// What one unit of a counter is worth.
typedef struct {
  uint64_t tallies[IRSTAT_TALLY_COUNT];
  OpcodeCounts opcodes;
} Worth;

void module_description_free(ModuleDescription *description);

// Each adds to a list, and two give the index. A counter is of the last function.
void describe_function(ModuleDescription *description, Text name, SourceLocation place);
uint64_t describe_counter(ModuleDescription *description, const Worth *worth);
void describe_site(ModuleDescription *description, SourceLocation place, Text allocator);
void describe_variable(ModuleDescription *description, SourceLocation place, IrstatStorage storage);
uint64_t describe_access(ModuleDescription *description, SourceLocation place);

// The details are lists of numbers, in the order that format.h gives. This adds one item.
uint64_t describe_numbers(DescribedList *list, const uint64_t *numbers, size_t count);
#define DESCRIBE(list, ...)                                                                        \
  describe_numbers(list, (const uint64_t[]){__VA_ARGS__},                                          \
                   COUNT_OF(((const uint64_t[]){__VA_ARGS__})))
// These two give the index, and add nothing twice. `outer` and `loop` are optional indexes.
uint64_t describe_name(ModuleDescription *description, Text name);
uint64_t describe_frame(ModuleDescription *description, SourceLocation place, uint64_t outer,
                        bool is_library);
// A part that is worth nothing is left out.
void describe_part(ModuleDescription *description, uint64_t counter, uint64_t frame, uint64_t loop,
                   const uint64_t tallies[IRSTAT_TALLY_COUNT]);

MUST_CHECK bool description_encode(const ModuleDescription *description, Text module_name,
                                   IrstatTrack track, Buffer *out, Error *error);
