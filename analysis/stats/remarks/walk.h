// How a remark analysis reads an input, and tells the user what its result leaves out.
#pragma once

#include "analysis/stats/finishing.h"
#include "analysis/stats/mapping.h"
#include "analysis/stats/remarks/filter.h"

// Visits each remark of the input that passes the filter. Damage is reported and skipped.
MUST_CHECK bool remarks_walk(Mapping *mapping, const RemarkFilter *filter, RemarkVisitor *visit,
                             void *context, Error *error);

// Notes how many remarks the map step left out because they have no location.
void remarks_tally_unlocated(Mapping *mapping, int64_t count);

// For the finish step: warns of a filter that matched nothing, and of remarks that were left out.
void remarks_warn(Finishing *finishing, const RemarkFilter *filter);

// What the analyses that write remark files share.

typedef struct {
  // What the format cannot hold of this remark, such as "a NUL byte"; NULL if it holds it all.
  const char *(*obstacle)(const Remark *remark);
  RemarkVisitor *write;
  const char *name;
} RemarkFormat;

// Writes the remarks that pass the filter. Any that the format cannot hold are reported as damage.
MUST_CHECK bool conversion_map(Mapping *mapping, const RemarkFormat *format, void *writer,
                               Error *error);
