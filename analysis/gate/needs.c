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

static bool check_value(const Parameter *parameter, const json_t *value, Error *error) {
  if (!json_is_string(value))
    return MISTAKE(error, "%s must be a string or an array of strings", parameter->name);
  return parameter_check_value(parameter, text_of(json_string_value(value)), error) ||
         FAIL_WITHIN(error, "%s", parameter->name);
}

static bool bind(const Parameter *parameter, json_t *given, json_t *arguments, Error *error) {
  if (!given && parameter->required)
    return MISTAKE(error, "%s is required", parameter->name);
  if (!given && !parameter->fallback)
    return true;
  json_t *values = json_is_array(given) ? json_incref(given)
                   : given              ? json_pack("[O]", given)
                                        : json_pack("[s]", parameter->fallback);
  if (!json_put(arguments, parameter->name, values, error))
    return false;
  bool is_list = parameter->kind == PARAMETER_LIST || parameter->kind == PARAMETER_TEXTS;
  if (!is_list && json_array_size(values) != 1)
    return MISTAKE(error, "%s takes one value", parameter->name);
  JSON_EACH(value, values) {
    if (!check_value(parameter, value, error))
      return false;
  }
  return true;
}

static bool check_known(const Analysis *analysis, const char *name, Error *error) {
  Nearest nearest = {.wanted = text_of(name)};
  for (size_t i = 0; i < analysis->parameters.count; i++)
    nearest_offer(&nearest, analysis->parameters.items[i].name);
  if (!nearest.best)
    return MISTAKE(error, "%s takes no parameters", analysis->name);
  return strcmp(nearest.best, name) == 0 ||
         MISTAKE(error, "%s has no parameter '%s'; the nearest is '%s'", analysis->name, name,
                 nearest.best);
}

static bool add_need(json_t *needs, const Analysis *analysis, json_t *given, Error *error) {
  for (void *at = json_object_iter(given); at; at = json_object_iter_next(given, at))
    if (!check_known(analysis, json_object_iter_key(at), error))
      return false;
  SCOPED(json_release)
  json_t *need = json_build(error, "{s:s, s:{}}", "name", analysis->name, "arguments");
  if (!need)
    return false;
  for (size_t i = 0; i < analysis->parameters.count; i++) {
    const Parameter *parameter = &analysis->parameters.items[i];
    if (!bind(parameter, json_object_get(given, parameter->name),
              json_object_get(need, "arguments"), error))
      return false;
  }
  JSON_EACH(earlier, needs) {
    if (strcmp(json_string_at(earlier, "name"), analysis->name) == 0)
      return json_equal(earlier, need) ||
             MISTAKE(error, "another rule needs %s with other parameters, and it runs only once",
                     analysis->name);
  }
  return json_push(needs, json_incref(need), error);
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
  return add_need(needs, analysis, (json_t *)rule->arguments, error) ||
         fail_at(rule, "parameters", error);
}

bool rules_need_remarks(Rules rules) {
  for (size_t i = 0; i < rules.count; i++)
    if (rules.items[i].level != LEVEL_OFF && rules.items[i].kind != RULE_COLUMN_GROWTH)
      return true;
  return false;
}

json_t *rules_needs(Rules rules, Error *error) {
  SCOPED(json_release) json_t *needs = json_build(error, "[]");
  if (!needs)
    return NULL;
  for (size_t i = 0; i < REMARK_TABLE_COUNT && rules_need_remarks(rules); i++) {
    const Analysis *analysis = analysis_named(remark_table_types[i], error);
    if (!analysis || !add_need(needs, analysis, NULL, error))
      return NULL;
  }
  for (size_t i = 0; i < rules.count; i++) {
    const Rule *rule = &rules.items[i];
    if (rule->level != LEVEL_OFF && rule->kind == RULE_COLUMN_GROWTH &&
        !add_table(needs, rule, error))
      return NULL;
  }
  if (json_array_size(needs) > 0)
    return json_incref(needs);
  MISTAKE(error, "rules: every rule is off, so there is nothing to judge");
  return NULL;
}
