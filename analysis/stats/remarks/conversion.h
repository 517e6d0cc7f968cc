// What the analyses that write remark files share.
#pragma once

#include "analysis/stats/remarks/walk.h"

typedef struct {
  // What the format cannot hold of this remark, such as "a NUL byte"; NULL if it holds it all.
  const char *(*obstacle)(const Remark *remark);
  RemarkVisitor *write;
  const char *name;
} RemarkFormat;

// Writes the remarks that pass the filter. Any that the format cannot hold are reported as damage.
MUST_CHECK bool conversion_map(Mapping *mapping, const RemarkFormat *format, void *writer,
                               Error *error);
