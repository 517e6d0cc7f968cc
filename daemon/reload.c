#include "daemon/reload.h"

#include "daemon/credentials.h"

#include <signal.h>

static struct {
  const Options *options;
  Access *access;
  uv_signal_t hang_up;
  Offload work;
  bool running;
  bool asked_again; // The files may have changed after the running reload read them.
  // A pool thread has these while a reload is running.
  Tokens tokens;
  bool has_tokens;
} reload;

static void reload_log_level(void) {
  SCOPED(options_free) Options fresh = {0};
  Error error;
  if (options_parse(&fresh, reload.options->argc, reload.options->argv, &error))
    log_set_level(fresh.log_level);
  else
    log_error("the log level stays as it was: %s", error.message);
}

static void read_files(UNUSED void *context) {
  reload_log_level();
  const char *path = reload.options->token_file;
  Error error;
  reload.has_tokens = path && credentials_read_tokens(&reload.tokens, path, &error);
  if (path && !reload.has_tokens)
    log_error("the tokens stay as they were: %s", error.message);
}

static void begin(void);

static void on_files_read(UNUSED void *context) {
  if (reload.has_tokens) {
    Tokens old = reload.access->tokens;
    reload.access->tokens = reload.tokens;
    reload.tokens = old;
    if (reload.access->tokens.count == 0)
      log_warning("the token file holds no token, so nobody is let in");
  }
  tokens_free(&reload.tokens);
  log_info("reloaded on SIGHUP; tokens in force: %zu", reload.access->tokens.count);
  reload.running = false;
  if (reload.asked_again)
    begin();
}

static void begin(void) {
  reload.running = true;
  reload.asked_again = false;
  offload(&reload.work, LANE_DISK, read_files, on_files_read, NULL);
}

static void on_hang_up(UNUSED uv_signal_t *handle, UNUSED int number) {
  if (reload.running)
    reload.asked_again = true;
  else
    begin();
}

bool reload_watch(uv_loop_t *loop, const Options *options, Access *access, Error *error) {
  reload.options = options;
  reload.access = access;
  if (uv_signal_init(loop, &reload.hang_up) != 0 ||
      uv_signal_start(&reload.hang_up, on_hang_up, SIGHUP) != 0)
    return FAIL(error, ERROR_INTERNAL, "cannot watch for SIGHUP");
  uv_unref((uv_handle_t *)&reload.hang_up);
  return true;
}
