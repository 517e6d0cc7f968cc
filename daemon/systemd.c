#include "daemon/systemd.h"

#include "daemon/log.h"

#include <string.h>
#include <systemd/sd-daemon.h>

enum { PINGS_PER_TIMEOUT = 4 };

// Whether the message matters is for systemd to decide, so the daemon serves on without it.
static void warn_if_unsent(int status) {
  if (status < 0)
    log_warning("cannot notify systemd: %s", strerrordesc_np(-status));
}

static void ping(UNUSED uv_timer_t *timer) {
  warn_if_unsent(sd_notify(false, "WATCHDOG=1"));
}

static bool answer_watchdog(uv_loop_t *loop, Error *error) {
  static uv_timer_t timer;
  uint64_t timeout_microseconds = 0;
  int enabled = sd_watchdog_enabled(false, &timeout_microseconds);
  if (enabled < 0)
    return FAIL(error, ERROR_BAD_PARAMETER, "WATCHDOG_USEC or WATCHDOG_PID is not valid");
  if (!enabled)
    return true;
  uint64_t interval = timeout_microseconds / 1000 / PINGS_PER_TIMEOUT + 1;
  if (uv_timer_init(loop, &timer) != 0 || uv_timer_start(&timer, ping, 0, interval) != 0)
    return FAIL(error, ERROR_INTERNAL, "cannot start the watchdog's timer");
  uv_unref((uv_handle_t *)&timer);
  return true;
}

bool systemd_report_ready(uv_loop_t *loop, const char *activity, const char *place, Error *error) {
  if (!answer_watchdog(loop, error))
    return false;
  warn_if_unsent(sd_notifyf(false, "READY=1\nSTATUS=%s %s", activity, place));
  return true;
}

void systemd_report_stopping(void) {
  warn_if_unsent(sd_notify(false, "STOPPING=1\nSTATUS=Stopping"));
}
