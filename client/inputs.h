// Turns the paths on a command line into the parameters that give a job its inputs.
#pragma once

#include "client/session.h"

typedef struct {
  const char *const *paths;
  size_t count;
  bool needs_sources; // A server gets them in any case, for its page and for later gates.
} Inputs;

// Whether the word names a job of the server, and no file.
bool is_reference(const Session *session, const char *word);
// A private daemon reads in place, and a server gets an upload.
MUST_CHECK bool inputs_add(Session *session, Inputs inputs, Parameters *form, Error *error);
