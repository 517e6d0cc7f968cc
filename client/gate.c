// irstat gate BASE HEAD
#include "client/job.h"
#include "client/terminal.h"

#include <stdlib.h>
#include <unistd.h>

// ---- The verdict as text

static void append_member(Buffer *out, const char *before, const json_t *object, const char *key,
                          const char *after) {
  const char *text = json_string_at(object, key);
  if (!*text)
    return;
  buffer_append(out, text_of(before));
  append_visible(out, text_of(text), "");
  buffer_append(out, text_of(after));
}

// As a compiler would write it, so that editors and CI logs make a link of the place.
static void append_finding(Buffer *out, const json_t *finding) {
  const char *level = json_string_at(finding, "level");
  append_member(out, "", finding, "file", ":");
  if (*json_string_at(finding, "file") && json_integer_at(finding, "line"))
    buffer_printf(out, "%" JSON_INTEGER_FORMAT ":", json_integer_at(finding, "line"));
  buffer_append(out, *json_string_at(finding, "file") ? TEXT(" ") : TEXT(""));
  if (strcmp(level, "fail") == 0)
    append_styled(out, STDOUT_FILENO, STYLE_RED, TEXT("error:"));
  else
    append_styled(out, STDOUT_FILENO, *level ? STYLE_YELLOW : STYLE_GREEN,
                  *level ? TEXT("warning:") : TEXT("better:"));
  append_member(out, " ", finding, "function", ":");
  append_member(out, " ", finding, "message", "");
  append_member(out, " (compiler: ", finding, "reason", ")");
  append_member(out, " [", finding, "rule", "]");
  buffer_append_byte(out, '\n');
}

static void append_notes(Buffer *out, const json_t *notes) {
  JSON_EACH(note, notes) {
    buffer_append(out, TEXT("note: "));
    append_visible(out, text_of(json_is_string(note) ? json_string_value(note) : ""), "");
    buffer_append_byte(out, '\n');
  }
}

static bool print_verdict(const json_t *report, int status, Error *error) {
  static const Style styles[] = {STYLE_GREEN, STYLE_RED, STYLE_YELLOW};
  static const char *const verdicts[] = {"pass", "fail", "inconclusive"};
  const json_t *coverage = json_object_get(report, "coverage");
  SCOPED(buffer_free) Buffer out = {0};
  // What needs attention comes last, where a log is read first.
  JSON_EACH(improvement, json_object_get(report, "improvements")) {
    append_finding(&out, improvement);
  }
  size_t failures = 0;
  JSON_EACH(finding, json_object_get(report, "findings")) {
    failures += strcmp(json_string_at(finding, "level"), "fail") == 0;
    append_finding(&out, finding);
  }
  JSON_EACH(problem, json_object_get(report, "problems")) {
    append_styled(&out, STDOUT_FILENO, STYLE_YELLOW, TEXT("cannot judge:"));
    append_member(&out, " ", problem, "message", "");
    append_member(&out, " [", problem, "rule", "]");
    buffer_append_byte(&out, '\n');
  }
  append_notes(&out, json_object_get(report, "warnings"));
  append_notes(&out, json_object_get(coverage, "unseen"));
  size_t warnings = json_array_size(json_object_get(report, "findings")) - failures;
  append_styled(&out, STDOUT_FILENO, styles[status], text_of(verdicts[status]));
  buffer_printf(&out,
                ": %zu error%s, %zu warning%s; compared %lld of %lld functions, with %lld added "
                "and %lld removed\n",
                failures, failures == 1 ? "" : "s", warnings, warnings == 1 ? "" : "s",
                json_integer_at(coverage, "compared"), json_integer_at(coverage, "head_functions"),
                json_integer_at(coverage, "added"), json_integer_at(coverage, "removed"));
  return print_buffer(&out, error);
}

// ---- Requests

static const char *report_route(const char *name, Error *error) {
  static const char *const routes[][2] = {{".md", "/v1/gate.md"},
                                          {".sarif", "/v1/gate.sarif"},
                                          {".sarif.json", "/v1/gate.sarif"},
                                          {".xml", "/v1/gate.xml"},
                                          {".json", "/v1/gate.json"}};
  for (size_t i = 0; i < COUNT_OF(routes); i++)
    if (text_ends_with(text_of(name), text_of(routes[i][0])))
      return routes[i][1];
  FAIL(error, ERROR_BAD_PARAMETER,
       "--report %s: end the name in .md, .sarif, .xml for JUnit, or .json", name);
  return NULL;
}

// Each side is a job before the gate begins, which is what gives progress and lets Ctrl-C cancel.
// A side that failed is for the gate to judge, and it calls that inconclusive.
static const char *prepare_side(Session *session, bool is_head, Error *error) {
  const char *const *path = &session->line.words.items[is_head ? 2 : 1];
  if (is_reference(session, *path))
    return *path;
  const json_t *job =
      job_run(session, "gate", (Inputs){path, 1, .needs_sources = true}, false, error);
  if (!job)
    FAIL_WITHIN(error, "%s", is_head ? "head" : "base");
  return job ? json_string_at(job, "id") : NULL;
}

static bool has_labels(const Parameters *parameters) {
  for (size_t i = 0; i < parameters->count; i++)
    if (text_starts_with(text_of(parameters->items[i].name), TEXT("label.")))
      return true;
  return false;
}

// A labelled head is a job that the gate makes, so `latest:` never finds it before it has passed.
static bool fill_form(Session *session, const char *base, const char *head, bool takes_labels,
                      Parameters *form, Error *error) {
  const char *rules = session->line.rules;
  form->count = 0;
  return parameters_add(form, "base", base, error) &&
         parameters_add(form, takes_labels ? "input" : "head", head, error) &&
         (!rules || ARRAY_PUSH(form, ((Parameter){"rules", rules, "rules"}), error)) &&
         add_job_parameters(session, takes_labels, form, error);
}

// Mistakes in the options show before the work, and no report of an earlier run outlives an error.
static bool check_options(const CommandLine *line, Error *error) {
  if (line->rules && access(line->rules, R_OK) != 0)
    return FAIL_SYSTEM(error, "cannot read %s", line->rules);
  for (size_t i = 0; i < line->reports.count; i++) {
    SCOPED(output_free) Output trial = {0};
    const char *path = line->reports.items[i];
    if (!report_route(path, error) || !output_open(&trial, path, error))
      return false;
    if (*trial.temporary)
      (void)unlink(path); // There is usually none.
  }
  return true;
}

bool run_gate(Session *session, Error *error) {
  const CommandLine *line = &session->line;
  if (!check_options(line, error) || !session_connect(session, DAEMON_FOR_ONE, error))
    return false;
  const char *base = prepare_side(session, false, error);
  const char *head = base ? prepare_side(session, true, error) : NULL;
  SCOPED(array_free) Parameters form = {0};
  Request request = {.path = "/v1/gate.json", .form = &form, .activity = "Judging"};
  const json_t *report =
      head && fill_form(session, base, head, has_labels(&line->job), &form, error)
          ? http_json(&session->connection, request, &session->arena, error)
          : NULL;
  if (!report)
    return false;
  const char *verdict = json_string_at(report, "verdict");
  session->exit_status = strcmp(verdict, "pass") == 0   ? EXIT_SUCCESS
                         : strcmp(verdict, "fail") == 0 ? EXIT_FAILURE
                                                        : EXIT_INCOMPLETE;
  // The reports are of the very jobs that were judged, whatever `latest:` means by now.
  if (!fill_form(session, json_string_at(report, "base"), json_string_at(report, "head"), false,
                 &form, error))
    return false;
  for (size_t i = 0; i < line->reports.count; i++)
    if (!(request.path = report_route(line->reports.items[i], error)) ||
        !download(session, request, line->reports.items[i], error))
      return false;
  return print_verdict(report, session->exit_status, error);
}
