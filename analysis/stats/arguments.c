#include "analysis/stats/arguments.h"

Argument argument_named(const Arguments *arguments, const char *name) {
  for (size_t i = 0; i < arguments->count; i++)
    if (strcmp(arguments->items[i].name, name) == 0)
      return arguments->items[i];
  return (Argument){.name = name};
}

const char *argument_string(const Arguments *arguments, const char *name) {
  Argument argument = argument_named(arguments, name);
  return argument.count ? argument.values[0].data : NULL;
}

bool argument_flag(const Arguments *arguments, const char *name) {
  const char *value = argument_string(arguments, name);
  bool flag = false;
  return value && text_to_flag(text_of(value), &flag) && flag;
}

bool parameter_check_value(const Parameter *parameter, Text value, Error *error) {
  bool flag = false;
  if (parameter->kind == PARAMETER_FLAG && !text_to_flag(value, &flag))
    return FAIL(error, ERROR_BAD_PARAMETER, "'%.*s' is not 1 or 0", TEXT_ARGS(value));
  if (parameter->kind != PARAMETER_CHOICE)
    return true;
  for (Text rest = text_of(parameter->choices), choice; text_next(&rest, ',', &choice);)
    if (text_equal(choice, value))
      return true;
  return FAIL(error, ERROR_BAD_PARAMETER, "'%.*s' is not one of %s", TEXT_ARGS(value),
              parameter->choices);
}
