#include "handlers/gate_parameters.h"

#include "analysis/base/file.h"
#include "daemon/options.h"

#include <inttypes.h>

const char *const gate_parameter_names[] = {"base", "head", "rules", NULL};

bool gate_parameters_set(GateParameters *parameters, Arena *arena, Pair pair, Error *error) {
  Text *value = &parameters->rules;
  if (!text_is(pair.name, "rules"))
    value = text_is(pair.name, "base") ? &parameters->base : &parameters->head;
  if (value->data && !text_equal(*value, pair.value))
    return FAIL(error, ERROR_BAD_PARAMETER, "'%.*s' is given twice, with different values",
                TEXT_ARGS(pair.name));
  if (value != &parameters->rules && pair.value.size == 0)
    return FAIL(error, ERROR_BAD_PARAMETER,
                "'%.*s' is empty; give a job's id, or latest:KEY=VALUE,...", TEXT_ARGS(pair.name));
  *value = (Text){arena_string(arena, pair.value, error), pair.value.size};
  return value->data != NULL;
}

bool gate_parameters_set_part(GateParameters *parameters, const BodyFile *part, Error *error) {
  if (parameters->rules_part || parameters->rules.data)
    return FAIL(error, ERROR_BAD_PARAMETER, "'rules' is given twice");
  parameters->rules_part = part;
  return true;
}

bool gate_parameters_read_part(GateParameters *parameters, Request *request, Error *error) {
  const Options *options = request->application;
  const BodyFile *part = parameters->rules_part;
  if (!part)
    return true;
  if (part->size > options->max_field)
    return FAIL(error, ERROR_TOO_LARGE,
                "the rules have %" PRIu64 " bytes, and the limit is %" PRIu64 " (--max-field)",
                part->size, options->max_field);
  char *bytes = ARENA_NEW(&request->arena, char, part->size + 1, error);
  parameters->rules = (Text){bytes, part->size};
  return bytes && file_read_at(request->body.spool, part->offset, bytes, part->size, error);
}
