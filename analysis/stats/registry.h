// The analyses that are linked into the worker, and what follows from their descriptors.
#pragma once

#include "analysis/base/array.h"
#include "analysis/stats/analysis.h"

// A file result is stored as rows of at most this many bytes.
#define FILE_CHUNK_SIZE (64 * KIB)

typedef ARRAY(const Analysis *) AnalysisList;

// All of them, in order of name.
MUST_CHECK bool analyses_list(AnalysisList *list, Error *error);
MUST_CHECK const Analysis *analysis_named(const char *name, Error *error);
// The columns of the map step's rows and of the stored result, for a table or a file.
Schema analysis_mapped_columns(const Analysis *analysis);
Schema analysis_result_columns(const Analysis *analysis);
// "bitcode", "bitstream", "remarks" or "profile".
const char *analysis_input_name(const Analysis *analysis);

static inline bool analysis_reads(const Analysis *analysis, InputKind kind) {
  return ((analysis->plan.reads | analysis->plan.consults) & KIND_BIT(kind)) != 0;
}
