#include "daemon/gate/needs.h"

#include "daemon/exec/task.h"
#include "daemon/jobs/arguments.h"
#include "daemon/jobs/catalogue.h"
#include "daemon/jobs/messages.h"

#define MISTAKE(error, ...) FAIL(error, ERROR_BAD_PARAMETER, __VA_ARGS__)

static bool check_known(const json_t *analysis, const char *name, Error *error) {
  const char *type = json_string_at(analysis, "name");
  Nearest nearest = {.wanted = text_of(name)};
  JSON_EACH(parameter, json_object_get(analysis, "parameters")) {
    nearest_offer(&nearest, json_string_at(parameter, "name"));
  }
  if (!nearest.best)
    return MISTAKE(error, "%s takes no parameters", type);
  return strcmp(nearest.best, name) == 0 ||
         MISTAKE(error, "%s has no parameter '%s'; the nearest is '%s'", type, name, nearest.best);
}

// A rule gives each parameter a string or an array of them, and `given` gets an array.
static bool gather_values(const json_t *analysis, json_t *parameters, json_t *given, Error *error) {
  const char *name = NULL;
  json_t *values = NULL;
  json_object_foreach(parameters, name, values) {
    if (!check_known(analysis, name, error) ||
        !json_put(given, name, json_pack(json_is_array(values) ? "O" : "[O]", values), error))
      return false;
    JSON_EACH(value, json_object_get(given, name)) {
      if (!json_is_string(value))
        return MISTAKE(error, "%s must be a string or an array of strings", name);
    }
  }
  return true;
}

static bool add_need(const char *type, json_t *parameters, bool is_optional, Arena *arena,
                     JobRequest *needs, Error *error) {
  const json_t *analysis = catalogue_find(text_of(type), error);
  SCOPED(json_release) json_t *given = json_object();
  if (!analysis || !gather_values(analysis, parameters, given, error))
    return false;
  json_t *arguments = arguments_bind(analysis, given, error);
  if (!arguments || !json_adopt(arena, arguments, error))
    return false;
  const RequestedAnalysis *earlier = request_analysis(needs, type);
  if (!earlier)
    needs->analyses[needs->analysis_count++] = (RequestedAnalysis){type, arguments, is_optional};
  return !earlier || json_equal(earlier->arguments, arguments) ||
         MISTAKE(error, "another rule needs %s with other parameters, and it runs only once", type);
}

bool needs_find(json_t *rules, const JobRequest *given, const Options *options, Arena *arena,
                JobRequest *needs, Error *error) {
  json_t *reply = task_ask(message_rules(rules, error), options, error);
  json_t *list = NULL;
  if (!reply || !json_adopt(arena, reply, error) ||
      !json_read(reply, error, "{s:o}", "needs", &list))
    return false;
  *needs =
      (JobRequest){.analyses = ARENA_NEW(arena, RequestedAnalysis, json_array_size(list), error),
                   .filters = given->filters,
                   .labels = json_adopt(arena, json_object(), error),
                   .cache = given->cache,
                   .verify = given->verify};
  if (!needs->analyses || !needs->labels)
    return false;
  JSON_EACH(need, list) {
    const char *type = NULL;
    const char *rule = NULL;
    int is_optional = 0;
    json_t *parameters = NULL;
    if (!json_read(need, error, "{s:s, s:b, s:s, s?o}", "type", &type, "optional", &is_optional,
                   "rule", &rule, "parameters", &parameters))
      return false;
    if (!add_need(type, parameters, is_optional, arena, needs, error))
      return FAIL_WITHIN(error, "%s.parameters", rule);
  }
  return true;
}

// The arguments are copied, because admission changes those that name files.
bool needs_add_to(const JobRequest *needs, Arena *arena, JobRequest *request, Error *error) {
  RequestedAnalysis *all =
      ARENA_NEW(arena, RequestedAnalysis, request->analysis_count + needs->analysis_count, error);
  if (!all)
    return false;
  request->analyses = memcpy(all, request->analyses, request->analysis_count * sizeof *all);
  for (size_t i = 0; i < needs->analysis_count; i++) {
    RequestedAnalysis need = needs->analyses[i];
    if (request_analysis(request, need.type))
      continue;
    if (!(need.arguments = json_adopt(arena, json_deep_copy(need.arguments), error)))
      return false;
    all[request->analysis_count++] = need;
  }
  return true;
}

bool needs_are_met(const JobRequest *needs, const JobRequest *request) {
  for (size_t i = 0; i < needs->analysis_count; i++) {
    const RequestedAnalysis *had = request_analysis(request, needs->analyses[i].type);
    if (!had || !json_equal(had->arguments, needs->analyses[i].arguments))
      return false;
  }
  // A file that an argument names may have changed since the job read it.
  return json_equal(needs->filters, request->filters) && (request->verify || !needs->verify) &&
         !request_has_extents(needs);
}
