// GET /v1/openapi.json: openapi.json, with all that the route table and the catalogues can tell.
//
// A route's entry there needs an operationId, a summary and its successful responses. The rest is
// added here: its token's scope, its errors, and its twins with PUT and with an extension. The
// file's "x-parameters" names groups of parameters. An entry gets those that its own "x-parameters"
// lists, and one for each {name} in its path. Its "x-extensions", if any, replace those of a table.
#include "config.h"
#include "handlers/embedded.h"
#include "handlers/routes.h"
#include "handlers/support.h"

#include "analysis/base/json.h"
#include "daemon/jobs/catalogue.h"
#include <ctype.h>

// The parts of the OpenAPI document that come from the catalogues of analyses and of errors.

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
  SCOPED(json_release) json_t *types = json_copy(names);
  const char *group = NULL;
  const json_t *members = NULL;
  json_object_foreach(catalogue_groups(), group, members) {
    if (!json_push(types, json_string(group), error))
      return false;
  }
  return json_put(schemas, "AnalysisName", json_pack("{s:O}", "enum", names), error) &&
         json_put(schemas, "TypeName", json_pack("{s:O}", "enum", types), error) &&
         json_put(groups, "analyses", json_incref(entries), error);
}

// Adds the schemas AnalysisName, TypeName and ErrorCode, and the group of parameters "analyses".
static bool openapi_add_catalogues(json_t *schemas, json_t *groups, Error *error) {
  SCOPED(json_release) json_t *codes = json_array();
  for (ErrorCode code = ERROR_NONE + 1; code < ERROR_CODE_COUNT; code++)
    if (!json_push(codes, json_string(error_code_name(code)), error))
      return false;
  return json_put(schemas, "ErrorCode", json_pack("{s:O}", "enum", codes), error) &&
         add_analyses(schemas, groups, error);
}

typedef struct {
  json_t *groups;
  json_t *paths; // Those of the finished document.
  Arena *arena;
} Description;

static bool add_group(const Description *description, Text name, json_t *parameters, Error *error) {
  json_t *group = json_object_getn(description->groups, name.data, name.size);
  return json_array_extend(parameters, group) == 0 ||
         FAIL(error, ERROR_INTERNAL, "openapi.json has no parameters '%.*s'", TEXT_ARGS(name));
}

static bool add_parameters(const Description *description, const Route *route, json_t *operation,
                           Error *error) {
  json_t *own = json_object_get(operation, "parameters");
  SCOPED(json_release) json_t *parameters = own ? json_incref(own) : json_array();
  for (Text rest = text_of(route->pattern), segment; text_next(&rest, '/', &segment);)
    if (text_consume(&segment, TEXT("{")) &&
        !add_group(description, text_slice(segment, 0, segment.size - 1), parameters, error))
      return false;
  JSON_EACH(name, json_object_get(operation, "x-parameters")) {
    if (!add_group(description, text_of(json_string_value(name)), parameters, error))
      return false;
  }
  (void)json_object_del(operation, "x-parameters");
  return json_put(operation, "parameters", json_incref(parameters), error);
}

// The empty requirement is for a daemon that has no tokens.
static json_t *security_of(const Route *route) {
  if (route_scope(route) == SCOPE_PUBLIC)
    return json_array();
  return json_pack("[{s:[s]}, {}]", "bearer", route_scope(route) == SCOPE_READ ? "read" : "write");
}

static json_t *twin_of(const json_t *operation, const char *suffix, Error *error) {
  SCOPED(json_release) json_t *twin = json_deep_copy(operation);
  json_t *name = json_sprintf("%s%s", json_string_at(operation, "operationId"), suffix);
  return json_put(twin, "operationId", name, error) ? json_incref(twin) : NULL;
}

static bool publish(const Description *description, const Route *route, const char *path,
                    const char *method, json_t *operation, Error *error) {
  if (!json_object_get(description->paths, path) &&
      !json_put(description->paths, path, json_object(), error))
    return false;
  json_t *methods = json_object_get(description->paths, path);
  return json_put(methods, method, json_incref(operation), error) &&
         (!route->takes_body ||
          json_put(methods, "put", twin_of(operation, "ByPut", error), error));
}

static bool publish_with_extension(const Description *description, const Route *route,
                                   const char *method, const json_t *operation, Error *error) {
  SCOPED(json_release) json_t *twin = twin_of(operation, "WithExtension", error);
  SCOPED(json_release)
  json_t *extension =
      json_deep_copy(json_array_get(json_object_get(description->groups, "ext"), 0));
  json_t *own = json_object_get(operation, "x-extensions");
  const char *path = arena_printf(description->arena, error, "%s.{ext}", route->pattern);
  return twin && path &&
         (!own || json_put(extension, "schema", json_pack("{s:O}", "enum", own), error)) &&
         json_push(json_object_get(twin, "parameters"), json_incref(extension), error) &&
         publish(description, route, path, method, twin, error);
}

static bool describe_route(const Description *description, const Route *route, json_t *entries,
                           Error *error) {
  char *method = arena_string(description->arena, text_of(route->method), error);
  if (!method)
    return false;
  for (char *letter = method; *letter; letter++)
    *letter = (char)tolower((unsigned char)*letter);
  json_t *operation = json_object_get(json_object_get(entries, route->pattern), method);
  if (!operation)
    return FAIL(error, ERROR_INTERNAL, "handlers/openapi.json lacks %s %s", route->method,
                route->pattern);
  return add_parameters(description, route, operation, error) &&
         json_put(operation, "security", security_of(route), error) &&
         json_put(json_object_get(operation, "responses"), "default",
                  json_pack("{s:s}", "$ref", "#/components/responses/Problem"), error) &&
         publish(description, route, route->pattern, method, operation, error) &&
         (!route->takes_extension ||
          publish_with_extension(description, route, method, operation, error));
}

static bool complete(json_t *document, Arena *arena, Error *error) {
  SCOPED(json_release) json_t *paths = json_object();
  Description description = {json_object_get(document, "x-parameters"), paths, arena};
  json_t *schemas = json_object_get(json_object_get(document, "components"), "schemas");
  if (!openapi_add_catalogues(schemas, description.groups, error))
    return false;
  for (size_t i = 0; i < route_count; i++)
    if (!describe_route(&description, &routes[i], json_object_get(document, "paths"), error))
      return false;
  (void)json_object_del(document, "x-parameters");
  return json_put(document, "paths", json_incref(paths), error) &&
         json_put(json_object_get(document, "info"), "version", json_string(PACKAGE_VERSION),
                  error);
}

static bool send_document(Request *request, Error *error) {
  Text fixed_part;
  if (!embedded_find("handlers/openapi.json", &fixed_part, error))
    return false;
  SCOPED(json_release) json_t *document = json_parse(fixed_part, error);
  return document && complete(document, &request->arena, error) &&
         reply_json(request, 200, json_incref(document), error);
}

bool handle_openapi(Request *request, Error *error) {
  return query_allow_none(request, error) && request_offload(request, LANE_QUERY, send_document);
}
