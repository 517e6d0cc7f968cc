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
