#include "analysis/gate/needs.h"

#include "analysis/gate/builds.h"
#include "analysis/stats/registry.h"

#define MISTAKE(error, ...) FAIL(error, ERROR_BAD_PARAMETER, __VA_ARGS__)

static bool fail_at(const Rule *rule, const char *member, Error *error) {
  error->code = ERROR_BAD_PARAMETER;
  return FAIL_WITHIN(error, "%s.%s", rule->label, member);
}

bool rule_check_column(const Rule *rule, Schema schema, Error *error) {
  size_t index = 0;
  if (!schema_find(schema, text_of(rule->column), &index, error))
    return fail_at(rule, "column", error);
  return !type_is_text(schema.columns[index].type) ||
         MISTAKE(error, "%s.column: '%s' holds text, which cannot grow", rule->label, rule->column);
}

// `rule` is NULL for a table that the built-in rules read.
static bool add_need(json_t *needs, const char *type, const Rule *rule, Error *error) {
  return json_push(needs,
                   json_pack("{s:s, s:b, s:s, s:O*}", "type", type, "optional", !rule, "rule",
                             rule ? rule->label : "rules", "parameters",
                             rule ? rule->arguments : NULL),
                   error);
}

static bool add_table(json_t *needs, const Rule *rule, Error *error) {
  const Analysis *analysis = analysis_named(rule->type, error);
  if (!analysis)
    return fail_at(rule, "type", error);
  if (analysis->media_type)
    return MISTAKE(error, "%s.type: %s gives a file, and no table", rule->label, rule->type);
  // A finish step may add columns, so an unknown one is a mistake only once the table is there.
  size_t index = 0;
  bool is_settled =
      !analysis->finish || schema_find(analysis->columns, text_of(rule->column), &index, error);
  if (is_settled && !rule_check_column(rule, analysis->columns, error))
    return false;
  return add_need(needs, rule->type, rule, error);
}

bool rule_needs_witnesses(const Rule *rule) {
  return rule->kind != RULE_COLUMN_GROWTH && rule->kind != RULE_GPU_RESOURCES &&
         rule->kind != RULE_WORK_GROWTH;
}

bool rules_need_witnesses(Rules rules) {
  for (size_t i = 0; i < rules.count; i++)
    if (rules.items[i].level != LEVEL_OFF && rule_needs_witnesses(&rules.items[i]))
      return true;
  return false;
}

// By default such a rule goes with those that read the witnesses, so that rules which turn all of
// those off ask for nothing more.
static bool is_wanted(Rules rules, RuleKind kind) {
  for (size_t i = 0; i < rules.count; i++)
    if (rules.items[i].kind == kind && rules.items[i].level != LEVEL_OFF &&
        (rules.items[i].label || rules_need_witnesses(rules)))
      return true;
  return false;
}

bool rules_need_kernels(Rules rules) {
  return is_wanted(rules, RULE_GPU_RESOURCES);
}

bool rules_need_work(Rules rules) {
  return is_wanted(rules, RULE_WORK_GROWTH);
}

json_t *rules_needs(Rules rules, Error *error) {
  SCOPED(json_release) json_t *needs = json_build(error, "[]");
  if (!needs)
    return NULL;
  for (size_t i = 0; i <= REMARK_TABLE_COUNT && rules_need_witnesses(rules); i++)
    if (!add_need(needs, i < REMARK_TABLE_COUNT ? remark_table_types[i] : CODE_TABLE_TYPE, NULL,
                  error))
      return NULL;
  for (size_t i = 0; i < rules.count; i++) {
    const Rule *rule = &rules.items[i];
    if (rule->level != LEVEL_OFF && rule->kind == RULE_COLUMN_GROWTH &&
        !add_table(needs, rule, error))
      return NULL;
  }
  if (rules_need_kernels(rules) && !add_need(needs, GPU_TABLE_TYPE, NULL, error))
    return NULL;
  if (rules_need_work(rules) && !add_need(needs, WORK_TABLE_TYPE, NULL, error))
    return NULL;
  if (json_array_size(needs) > 0)
    return json_incref(needs);
  MISTAKE(error, "rules: every rule is off, so there is nothing to judge");
  return NULL;
}
