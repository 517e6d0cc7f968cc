#include "daemon/exec/protections.h"

#include "analysis/base/file.h"
#include "daemon/exec/task.h"

#include <limits.h>
#include <stdlib.h>

// Landlock can grant a folder but cannot take a part of it back.
static void warn_if_exposed(const char *what, const char *path, const Options *options) {
  char resolved[PATH_MAX];
  if (!path || !realpath(path, resolved))
    return;
  for (size_t i = 0; i < options->corpus_roots.count; i++)
    if (path_is_within(resolved, options->corpus_roots.items[i]))
      log_warning("workers can read the %s, because it is below the corpus root %s", what,
                  options->corpus_roots.items[i]);
}

bool protections_log(const Options *options, Error *error) {
  SCOPED(json_release)
  json_t *cover = task_ask(json_build(error, "{s:s}", "task", "protections"), options, error);
  if (!cover)
    return FAIL_WITHIN(error, "the worker does not start");
  bool files = json_is_true(json_object_get(cover, "files"));
  bool signals = json_is_true(json_object_get(cover, "signals"));
  log_info("the workers' sandbox has resource limits, no new privileges, seccomp%s%s",
           files ? ", Landlock for files" : "", signals ? ", Landlock for signals" : "");
  if (!files)
    log_warning("Landlock is not available, so workers can open any file that the daemon can");
  else if (!json_is_true(json_object_get(cover, "truncation")))
    log_warning("before Linux 6.2, Landlock does not keep workers from emptying files");
  if (!signals)
    log_info("without the Landlock of Linux 6.12, workers can signal the daemon");
  warn_if_exposed("state directory", options->state_dir, options);
  warn_if_exposed("token file", options->token_file, options);
  warn_if_exposed("TLS key", options->tls_key, options);
  warn_if_exposed("NATS credentials", options->nats_credentials, options);
  warn_if_exposed("NATS key", options->nats_key, options);
  return true;
}
