// The parameters that an analysis declares, and the values that a job gave them.
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/text.h"

typedef enum {
  PARAMETER_FLAG,
  PARAMETER_TEXT,
  PARAMETER_CHOICE,
  PARAMETER_LIST,  // Split at commas, and repeatable. A backslash escapes a comma.
  PARAMETER_TEXTS, // Repeatable and never split; an uploaded part gives one value per line.
  PARAMETER_FILE,  // A path below a corpus root, or an uploaded part. The value is the contents.
} ParameterKind;

typedef struct {
  const char *name;
  ParameterKind kind;
  const char *help;
  const char *fallback; // The value when none is given.
  const char *choices;  // For PARAMETER_CHOICE, separated by commas.
  bool required;
} Parameter;

typedef struct {
  const Parameter *items;
  size_t count;
} Parameters;

#define PARAMETERS_OF(array) {array, COUNT_OF(array)}

// For the value in an uploaded part, which the daemon does not read. It checks all others.
MUST_CHECK bool parameter_check_value(const Parameter *parameter, Text value, Error *error);

// The values are already checked against the kind, and each has a NUL after it.
typedef struct {
  const char *name;
  const Text *values;
  size_t count;
} Argument;

// One for each parameter that was given or has a fallback. They outlive the settings.
typedef struct {
  const Argument *items;
  size_t count;
} Arguments;

// With no values if the parameter has none.
Argument argument_named(const Arguments *arguments, const char *name);
// The only value, or NULL.
const char *argument_string(const Arguments *arguments, const char *name);
bool argument_flag(const Arguments *arguments, const char *name);
