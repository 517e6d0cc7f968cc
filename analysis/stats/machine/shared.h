// The work that the analyses of machine code do only once for each input.
#pragma once

#include "analysis/machine/summary.h"
#include "analysis/stats/analysis.h"

#define OBJECT_PLAN {.reads = KIND_BIT(KIND_OBJECT), .cost = 20}

MUST_CHECK const ObjectFile *shared_object(Mapping *mapping, Error *error);
MUST_CHECK const ObjectSummary *shared_summary(Mapping *mapping, bool with_sites, Error *error);
// Warns of the code that the summary does not tell of.
void warn_of_unread_code(Mapping *mapping, const ObjectSummary *summary);

static inline Value figure_if(bool is_known, int64_t figure) {
  return is_known ? value_integer(figure) : value_null();
}

static inline Value text_or_null(Text text) {
  return text.size ? value_text(text) : value_null();
}
