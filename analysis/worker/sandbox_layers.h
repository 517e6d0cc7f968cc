// The two halves of the sandbox. Each lets through what a sanitizer needs, in builds that have one.
#pragma once

#include "analysis/worker/sandbox.h"

// `report_path` is the file that a sanitizer reports to: empty for stderr, NULL for no sanitizer.
MUST_CHECK bool sandbox_restrict_files(char *const *grants, const char *report_path,
                                       LandlockCover *cover, Error *error);
MUST_CHECK bool sandbox_restrict_calls(bool for_sanitizer, Error *error);
