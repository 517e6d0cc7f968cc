#include "daemon/jobs/arguments.h"

#include "analysis/base/buffer.h"
#include "daemon/jobs/catalogue.h"

const json_t *parameter_addressed(const json_t *analysis, Text name) {
  Text rest = name;
  if (text_consume(&rest, text_of(json_string_at(analysis, "name"))) &&
      text_consume(&rest, TEXT(".")))
    name = rest;
  return analysis_parameter(analysis, name);
}

bool parameter_takes_many(const json_t *parameter) {
  return parameter_is(parameter, "list") || parameter_is(parameter, "texts");
}

bool parse_flag(const char *name, Text value, bool *flag, Error *error) {
  *flag = true;
  return value.size == 0 || text_to_flag(value, flag) ||
         FAIL(error, ERROR_BAD_PARAMETER, "%s is '%.*s'; give 1 or 0", name, TEXT_ARGS(value));
}

bool check_choice(const char *name, const char *value, const char *choices, Error *error) {
  for (Text rest = text_of(choices), choice; text_next(&rest, ',', &choice);)
    if (text_is(choice, value))
      return true;
  return FAIL(error, ERROR_BAD_PARAMETER, "%s is '%.*s'; give one of %s", name,
              TEXT_ARGS(text_of(value)), choices);
}

static bool check_described_choice(const json_t *parameter, const char *value, Error *error) {
  SCOPED(buffer_free) Buffer list = {0};
  JSON_EACH(choice, json_object_get(parameter, "choices")) {
    buffer_printf(&list, "%s%s", list.size ? "," : "", json_string_value(choice));
  }
  const char *choices = buffer_string(&list, error);
  return choices && check_choice(json_string_at(parameter, "name"), value, choices, error);
}

static bool bind_values(const json_t *parameter, const json_t *values, json_t *arguments,
                        Error *error) {
  const char *name = json_string_at(parameter, "name");
  const char *first = json_string_value(json_array_get(values, 0));
  bool flag = false;
  if (!parameter_takes_many(parameter) && json_array_size(values) != 1)
    return FAIL(error, ERROR_BAD_PARAMETER, "%s takes one value", name);
  if (parameter_is(parameter, "flag"))
    return parse_flag(name, text_of(first), &flag, error) &&
           json_put(arguments, name, json_pack("[s]", flag ? "1" : "0"), error);
  return (!parameter_is(parameter, "choice") || check_described_choice(parameter, first, error)) &&
         json_put(arguments, name, json_deep_copy(values), error);
}

static bool bind_parameter(const char *type, const json_t *parameter, const json_t *given,
                           json_t *arguments, Error *error) {
  const char *name = json_string_at(parameter, "name");
  SCOPED(arena_free) Arena arena = {0};
  const char *qualified = arena_printf(&arena, error, "%s.%s", type, name);
  if (!qualified)
    return false;
  const json_t *values =
      json_object_get(given, json_object_get(given, qualified) ? qualified : name);
  if (values)
    return bind_values(parameter, values, arguments, error);
  json_t *fallback = json_object_get(parameter, "default");
  if (json_is_string(fallback))
    return json_put(arguments, name, json_pack("[O]", fallback), error);
  return !json_is_true(json_object_get(parameter, "required")) ||
         FAIL(error, ERROR_BAD_PARAMETER, "%s needs the parameter '%s': %s", type, name,
              json_string_at(parameter, "help"));
}

json_t *arguments_bind(const json_t *analysis, const json_t *given, Error *error) {
  SCOPED(json_release) json_t *arguments = json_build(error, "{}");
  JSON_EACH(parameter, json_object_get(analysis, "parameters")) {
    if (!bind_parameter(json_string_at(analysis, "name"), parameter, given, arguments, error))
      return NULL;
  }
  return json_incref(arguments);
}
