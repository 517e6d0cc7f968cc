// Tidies what the daemon's last run left in the state directory.
#pragma once

#include "analysis/base/error.h"

// Removes the files that no job owns. It must come before any request.
MUST_CHECK bool store_recover(Error *error);
