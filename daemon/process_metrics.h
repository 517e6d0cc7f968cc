// The daemon's own use of the machine, under the names that Prometheus's clients give it.
#pragma once

#include "analysis/base/error.h"

// Brings the figures up to date. It blocks.
MUST_CHECK bool process_metrics_measure(Error *error);
