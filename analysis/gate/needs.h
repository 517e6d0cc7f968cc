// The analyses that a set of rules needs.
#pragma once

#include "analysis/gate/rules.h"
#include "analysis/table/schema.h"

// [{"type", "rule", "parameters"}], in which a type may come more than once. The parameters are as
// the rule gave them, and the daemon binds them. A mistake is ERROR_BAD_PARAMETER.
MUST_CHECK json_t *rules_needs(Rules rules, Error *error);
// Whether the rule, or any that is on, works from Builds.
bool rule_needs_witnesses(const Rule *rule);
bool rules_need_witnesses(Rules rules);
// That the table has column_growth's column, and that it holds numbers.
MUST_CHECK bool rule_check_column(const Rule *rule, Schema schema, Error *error);

// The table that gpu_resources reads.
#define GPU_TABLE_TYPE "gpu_kernels"
bool rules_need_kernels(Rules rules);

// The table that work_growth reads.
#define WORK_TABLE_TYPE "bytes_flops"
bool rules_need_work(Rules rules);
