// GET /v1/openapi.json: openapi.json, with all that the route table and the catalogues can tell.
//
// A route's entry there needs an operationId, a summary and its successful responses. The rest is
// added here: its token's scope, its errors, and its twins with PUT and with an extension. The
// file's "x-parameters" names groups of parameters. An entry gets those that its own "x-parameters"
// lists, and one for each {name} in its path. Its "x-extensions", if any, replace those of a table.
#include "config.h"
#include "handlers/embedded.h"
#include "handlers/openapi_catalogue.h"
#include "handlers/routes.h"
#include "handlers/support.h"

#include <ctype.h>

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
