// irstat view PATH...
#include "client/job.h"
#include "client/terminal.h"

#include <spawn.h>
#include <stdlib.h>
#include <unistd.h>

// Anyone can read a process's arguments, so the browser gets the token from a private file.
static const char *write_redirection(Session *session, const char *url, Error *error) {
  SCOPED(output_free) Output output = {0};
  const char *path = arena_printf(&session->arena, error, "%s/open.html", session->daemon.folder);
  const char *page = arena_printf(&session->arena, error,
                                  "<meta http-equiv=\"refresh\" content=\"0;url=%s\">\n", url);
  return path && page && output_open(&output, path, error) &&
                 output_write(&output, text_of(page), error) && output_finish(&output, error)
             ? path
             : NULL;
}

// The address has been printed, so a machine with no browser needs only a note.
static void open_in_browser(const char *target) {
  const char *chosen = getenv("BROWSER");
  const char *command[] = {chosen && *chosen ? chosen : "xdg-open", target, NULL};
  pid_t browser = 0;
  int failure = posix_spawnp(&browser, command[0], NULL, NULL, (char *const *)command, environ);
  if (failure)
    say("cannot run %s: %s", command[0], strerror(failure));
}

bool run_view(Session *session, Error *error) {
  const CommandLine *line = &session->line;
  const Connection *connection = &session->connection;
  if (!session_connect(session, DAEMON_FOR_BROWSER, error))
    return false;
  if (connection->socket)
    return FAIL(error, ERROR_BAD_PARAMETER, "a browser cannot reach a daemon on a Unix socket");
  Inputs inputs = {line->words.items + 1, line->words.count - 1, .needs_sources = true};
  const json_t *job =
      job_run(session, parameters_find(&line->job, "type") ? NULL : "auto", inputs, true, error);
  if (!job || !job_report(session, job, error))
    return false;
  bool is_private = connection->is_private;
  const char *url = arena_printf(&session->arena, error, "%s/#%s%s/jobs/%s", connection->url,
                                 is_private ? "token=" : "", is_private ? connection->token : "",
                                 json_string_at(job, "id"));
  const char *target = url && is_private ? write_redirection(session, url, error) : url;
  if (!target)
    return false;
  SCOPED(buffer_free) Buffer out = {0};
  append_visible(&out, text_of(url), "");
  buffer_append_byte(&out, '\n');
  if (!print_buffer(&out, error))
    return false;
  if (!line->wants_no_browser)
    open_in_browser(target);
  if (is_private)
    say("the page is served until Ctrl-C");
  while (is_private && check_not_interrupted(error))
    sleep(1);
  return true;
}
