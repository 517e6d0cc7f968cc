// The columns of a job's error table. The analysis is empty for a failure in listing.
#pragma once

#include "analysis/table/schema.h"

enum {
  FAULT_FUNCTION = ORIGIN_COLUMN_COUNT,
  FAULT_ANALYSIS,
  FAULT_CODE,
  FAULT_MESSAGE,
  FAULT_WIDTH
};
extern const Schema fault_schema;
