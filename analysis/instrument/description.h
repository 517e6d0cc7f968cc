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

MUST_CHECK bool description_encode(const ModuleDescription *description, Text module_name,
                                   IrstatTrack track, Buffer *out, Error *error);
