#include "analysis/worker/sandbox_layers.h"

#include <sys/prctl.h>

// Null unless a sanitizer's runtime is linked in.
const char *sanitizer_report_path(void) __asm__("__sanitizer_get_report_path")
    __attribute__((weak));

bool sandbox_enter(char *const *grants, LandlockCover *cover, Error *error) {
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
    return FAIL_SYSTEM(error, "cannot give up new privileges");
  const char *report_path = sanitizer_report_path ? sanitizer_report_path() : NULL;
  return sandbox_restrict_files(grants, report_path, cover, error) &&
         sandbox_restrict_calls(report_path != NULL, error);
}
