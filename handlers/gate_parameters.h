// The parameters that /v1/gate has beside those of a job.
#pragma once

#include "daemon/http/request.h"

// A Text with no data has not been given.
typedef struct {
  Text base;
  Text head;
  Text rules;
  const BodyFile *rules_part; // Until gate_parameters_read_part has read it.
} GateParameters;

// Ending with NULL.
extern const char *const gate_parameter_names[];

MUST_CHECK bool gate_parameters_set(GateParameters *parameters, Arena *arena, Pair pair,
                                    Error *error);
MUST_CHECK bool gate_parameters_set_part(GateParameters *parameters, const BodyFile *part,
                                         Error *error);
// It blocks.
MUST_CHECK bool gate_parameters_read_part(GateParameters *parameters, Request *request,
                                          Error *error);
