// Tells the operator how far the workers' sandbox goes on this machine.
#pragma once

#include "daemon/options.h"

// Asks a worker what it has applied, and logs that. It blocks.
MUST_CHECK bool protections_log(const Options *options, Error *error);
