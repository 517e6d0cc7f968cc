// Tells systemd how the daemon is doing. Outside a Type=notify service these do nothing.
#pragma once

#include "analysis/base/error.h"

#include <uv.h>

// Says that the daemon serves, and from then on answers the watchdog from the event loop, so that
// a loop that is stuck gets the service restarted. The status reads "ACTIVITY PLACE".
MUST_CHECK bool systemd_report_ready(uv_loop_t *loop, const char *activity, const char *place,
                                     Error *error);
void systemd_report_stopping(void);
