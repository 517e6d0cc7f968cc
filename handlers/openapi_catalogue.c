#include "handlers/openapi_catalogue.h"

#include "daemon/jobs/catalogue.h"

static json_t *schema_of(const json_t *parameter) {
  if (parameter_is(parameter, "flag"))
    return json_pack("{s:s}", "type", "boolean");
  if (parameter_is(parameter, "choice"))
    return json_pack("{s:O}", "enum", json_object_get(parameter, "choices"));
  if (parameter_is(parameter, "list") || parameter_is(parameter, "texts"))
    return json_pack("{s:s, s:{s:s}}", "type", "array", "items", "type", "string");
  return json_pack("{s:s}", "type", "string");
}

// Analyses that share a parameter's name may differ in what they take.
static bool allow_schema(json_t *entry, const json_t *parameter, Error *error) {
  SCOPED(json_release) json_t *schema = schema_of(parameter);
  json_t *known = json_object_get(entry, "schema");
  return json_equal(known, schema) ||
         json_put(entry, "schema",
                  known ? json_pack("{s:[O, O]}", "anyOf", known, schema) : json_incref(schema),
                  error);
}

static bool describe_use(json_t *entry, const json_t *analysis, const json_t *parameter,
                         Error *error) {
  const char *fallback = json_string_at(parameter, "default");
  bool required = json_is_true(json_object_get(parameter, "required"));
  return json_put(entry, "description",
                  json_sprintf("%s- `%s`: %s%s%s%s\n", json_string_at(entry, "description"),
                               json_string_at(analysis, "name"), json_string_at(parameter, "help"),
                               required ? ". Required" : "", *fallback ? ". By default " : "",
                               fallback),
                  error);
}

// NULL on failure.
static json_t *entry_named(json_t *entries, const char *name, Error *error) {
  JSON_EACH(entry, entries) {
    if (strcmp(json_string_at(entry, "name"), name) == 0)
      return entry;
  }
  json_t *entry = json_pack("{s:s, s:s}", "name", name, "in", "query");
  return json_push(entries, entry, error) ? entry : NULL;
}

static bool add_analyses(json_t *schemas, json_t *groups, Error *error) {
  SCOPED(json_release) json_t *names = json_array();
  SCOPED(json_release) json_t *entries = json_array();
  JSON_EACH(analysis, catalogue_analyses()) {
    if (!json_push(names, json_incref(json_object_get(analysis, "name")), error))
      return false;
    JSON_EACH(parameter, json_object_get(analysis, "parameters")) {
      json_t *entry = entry_named(entries, json_string_at(parameter, "name"), error);
      if (!entry || !allow_schema(entry, parameter, error) ||
          !describe_use(entry, analysis, parameter, error))
        return false;
    }
  }
  return json_put(schemas, "AnalysisName", json_pack("{s:O}", "enum", names), error) &&
         json_put(groups, "analyses", json_incref(entries), error);
}

bool openapi_add_catalogues(json_t *schemas, json_t *groups, Error *error) {
  SCOPED(json_release) json_t *codes = json_array();
  for (ErrorCode code = ERROR_NONE + 1; code < ERROR_CODE_COUNT; code++)
    if (!json_push(codes, json_string(error_code_name(code)), error))
      return false;
  return json_put(schemas, "ErrorCode", json_pack("{s:O}", "enum", codes), error) &&
         add_analyses(schemas, groups, error);
}
