#include "client/job.h"

#include "client/table_view.h"
#include "client/terminal.h"

#include <unistd.h>

#define MOST_FAILURES_NAMED "100"
#define MOST_ROWS_ON_A_TERMINAL "1000"

// ---- Parameters

// The kind that the catalogue gives PARAMETER or TYPE.PARAMETER, or "".
static const char *kind_of(const json_t *catalogue, const char *name) {
  const char *dot = strchr(name, '.');
  JSON_EACH(analysis, json_object_get(catalogue, "analyses")) {
    const json_t *found =
        description_named(json_object_get(analysis, "parameters"), dot ? dot + 1 : name);
    if (found && !text_starts_with(text_of(name), TEXT("label.")))
      return json_string_at(found, "kind");
  }
  return "";
}

bool add_job_parameters(Session *session, bool takes_labels, Parameters *form, Error *error) {
  for (size_t i = 0; i < session->line.job.count; i++) {
    Parameter given = session->line.job.items[i];
    if (!takes_labels && text_starts_with(text_of(given.name), TEXT("label.")))
      continue;
    if (!session_catalogue(session, error))
      return false;
    const char *kind = kind_of(session->catalogue, given.name);
    bool has_mark =
        given.value[0] == '@' && (strcmp(kind, "texts") == 0 || strcmp(kind, "file") == 0);
    if (has_mark || strcmp(kind, "file") == 0)
      given = (Parameter){given.name, given.value + has_mark, "parameter"};
    if (!ARRAY_PUSH(form, given, error))
      return false;
  }
  return true;
}

// The daemon offers the nearest of a job's parameters, but one of the command's may be nearer.
static void offer_own_options(const Session *session, Error *error) {
  enum { CLOSE = 2 };
  for (size_t i = 0; i < session->line.job.count && error->code == ERROR_UNKNOWN_PARAMETER; i++) {
    const char *name = session->line.job.items[i].name;
    Text named = text_from_part(text_of(error->message), TEXT("no parameter '"));
    Text quoted;
    Nearest nearest = {.wanted = text_of(name)};
    command_line_offer_names(&nearest);
    if (text_consume(&named, TEXT("no parameter '")) && text_next(&named, '\'', &quoted) &&
        text_is(quoted, name) && nearest.distance <= CLOSE)
      error_set(error, ERROR_BAD_PARAMETER, "there is no option --%s; the nearest is --%s", name,
                nearest.best);
  }
}

// ---- Jobs

static const char *job_path(Session *session, const json_t *job, const char *rest, Error *error) {
  return arena_printf(&session->arena, error, "/v1/jobs/%s%s", json_string_at(job, "id"), rest);
}

static bool state_is(const json_t *job, const char *state) {
  return strcmp(json_string_at(job, "state"), state) == 0;
}

static void clear_up(Session *session, const json_t *job, const char *method, const char *rest) {
  SCOPED(reply_free) Reply reply = {0};
  Error error;
  Request request = {method, job_path(session, job, rest, &error), .is_clearing_up = true};
  if (request.path && !http_send(&session->connection, request, &reply, &error))
    say("warning: the job %s stays on the daemon: %s", json_string_at(job, "id"), error.message);
}

void job_delete(Session *session, const json_t *job) {
  clear_up(session, job, "DELETE", "");
}

static void show_progress(const json_t *job, const char *activity) {
  const json_t *inputs = json_object_get(job, "inputs");
  const json_t *left = json_object_get(job, "eta_seconds");
  const char *obstacle = json_string_at(job, "waiting_for");
  json_int_t done = json_integer_at(inputs, "succeeded") + json_integer_at(inputs, "failed");
  json_int_t total = json_integer_at(inputs, "total") - json_integer_at(inputs, "skipped");
  progress_show((Progress){*obstacle ? obstacle : activity, (uint64_t)done, (uint64_t)total,
                           json_is_number(left) ? json_number_value(left) : -1});
}

static const json_t *wait_for_end(Session *session, json_t *posted, const char *activity,
                                  Error *error) {
  Parameter wait = {"wait", activity && isatty(STDERR_FILENO) ? "0.2" : "20", NULL};
  Request request = {.path = job_path(session, posted, "", error),
                     .query = &(Parameters){&wait, 1, 1}};
  SCOPED(json_release) json_t *job = json_incref(posted);
  while (job && (state_is(job, "queued") || state_is(job, "running"))) {
    SCOPED(arena_free) Arena arena = {0};
    if (activity)
      show_progress(job, activity);
    json_release(&job);
    job =
        request.path ? json_incref(http_json(&session->connection, request, &arena, error)) : NULL;
  }
  if (!job && error->code == ERROR_CANCELLED)
    clear_up(session, posted, "POST", "/cancel");
  return job ? json_adopt(&session->arena, json_incref(job), error) : NULL;
}

const json_t *job_post(Session *session, const Parameters *form, const char *activity,
                       Error *error) {
  Request request = {.path = "/v1/jobs", .form = form};
  json_t *posted = http_json(&session->connection, request, &session->arena, error);
  if (!posted)
    offer_own_options(session, error);
  return posted ? wait_for_end(session, posted, activity, error) : NULL;
}

const json_t *job_run(Session *session, const char *types, Inputs inputs, bool takes_labels,
                      Error *error) {
  SCOPED(array_free) Parameters form = {0};
  const char *activity = arena_printf(&session->arena, error, "Reading %.40s",
                                      inputs.count == 1 ? inputs.paths[0] : "the inputs");
  return activity && (!types || parameters_add(&form, "type", types, error)) &&
                 add_job_parameters(session, takes_labels, &form, error) &&
                 inputs_add(session, inputs, &form, error)
             ? job_post(session, &form, activity, error)
             : NULL;
}

static bool name_failures(Session *session, const json_t *job, size_t *named, Error *error) {
  Parameter limit = {"limit", MOST_FAILURES_NAMED, NULL};
  Request request = {.path = job_path(session, job, "/errors.json", error),
                     .query = &(Parameters){&limit, 1, 1}};
  const json_t *table =
      request.path ? http_json(&session->connection, request, &session->arena, error) : NULL;
  const json_t *rows = json_object_get(table, "rows");
  JSON_EACH(row, rows) {
    const char *project = json_string_at(row, "project");
    const char *function = json_string_at(row, "function");
    say("failed: %s%s%s: %s%s%s", project, *project ? "/" : "", json_string_at(row, "module"),
        function, *function ? ": " : "", json_string_at(row, "message"));
  }
  *named = json_array_size(rows);
  json_int_t more = json_integer_at(table, "total_rows") - (json_int_t)*named;
  if (more > 0)
    say("and %" JSON_INTEGER_FORMAT " more failures", more);
  return table != NULL;
}

bool job_report(Session *session, const json_t *job, Error *error) {
  JSON_EACH(warning, json_object_get(job, "warnings")) {
    say("warning: %s", json_is_string(warning) ? json_string_value(warning) : "");
  }
  if (state_is(job, "succeeded"))
    return true;
  if (state_is(job, "cancelled"))
    return FAIL(error, ERROR_CANCELLED, "the job %s was cancelled", json_string_at(job, "id"));
  const json_t *inputs = json_object_get(job, "inputs");
  json_int_t failed = json_integer_at(inputs, "failed");
  size_t named = 0;
  if (failed > 0 && !name_failures(session, job, &named, error) && state_is(job, "partial"))
    return false;
  if (!state_is(job, "partial"))
    return FAIL(error, ERROR_ANALYSIS_FAILED, "%s",
                named ? "no input could be read"
                      : json_string_at(json_object_get(job, "error"), "message"));
  const char *type = NULL;
  const json_t *result = NULL;
  json_object_foreach(json_object_get(job, "results"), type, result) {
    if (json_object_get(result, "error"))
      say("failed: %s: %s", type, json_string_at(json_object_get(result, "error"), "message"));
  }
  say("the result is partial: %" JSON_INTEGER_FORMAT " of %" JSON_INTEGER_FORMAT " inputs failed",
      failed, failed + json_integer_at(inputs, "succeeded"));
  session->exit_status = session->line.accepts_partial ? 0 : EXIT_INCOMPLETE;
  return true;
}

// ---- Results

const char *choose_format(const Session *session, Error *error) {
  static const char *const formats[] = {"csv", "json", "ndjson", "parquet", NULL};
  const char *format = session->line.format;
  const char *output = session->line.output;
  bool is_to_file = output && strcmp(output, "-") != 0;
  if (!format && !is_to_file)
    return isatty(STDOUT_FILENO) ? "table" : "csv";
  const char *dot = format ? NULL : strrchr(text_basename(text_of(output)).data, '.');
  const char *wanted = format ? format : dot ? dot + 1 : "csv";
  for (const char *const *known = formats; *known; known++)
    if (text_equal_in_any_case(text_of(wanted), text_of(*known)))
      return *known;
  if (format && strcmp(format, "table") == 0 && !is_to_file)
    return format;
  FAIL(error, ERROR_BAD_PARAMETER,
       "a table is written as csv, json, ndjson or parquet%s, and not as '%s'",
       is_to_file ? "" : ", or shown as table", wanted);
  return NULL;
}

static void say_warnings(const Reply *reply) {
  for (size_t i = 0; i < reply->warnings.count; i++)
    say("warning: %s", reply->warnings.items[i]);
}

bool download(Session *session, Request request, const char *path, Error *error) {
  SCOPED(output_free) Output output = {0};
  SCOPED(reply_free) Reply reply = {0};
  request.output = &output;
  if (!output_open(&output, path, error) ||
      !http_send(&session->connection, request, &reply, error))
    return false;
  say_warnings(&reply);
  return output_finish(&output, error);
}

static bool add_default(Parameters *query, const char *name, const char *value, Error *error) {
  return parameters_find(query, name) || parameters_add(query, name, value, error);
}

static bool show_table(Session *session, TableRequest table, Request request, Error *error) {
  SCOPED(reply_free) Reply reply = {0};
  if (!http_send(&session->connection, request, &reply, error))
    return false;
  say_warnings(&reply);
  SCOPED(json_release) json_t *document = json_parse(reply.body, error);
  TableHints hints = {json_object_get(table.analysis, "columns"),
                      parameters_find(table.query, "sort"),
                      parameters_find(table.query, "columns") != NULL};
  if (!document)
    return FAIL_WITHIN(error, "cannot lay the table out; give --format csv");
  return (!table.rearrange || hints.is_chosen || table.rearrange(document, error)) &&
         table_print(document, hints, error);
}

bool fetch_table(Session *session, TableRequest table, Error *error) {
  bool is_shown = strcmp(table.format, "table") == 0;
  Request request = {.path = arena_printf(&session->arena, error, "%s.%s", table.path,
                                          is_shown ? "json" : table.format),
                     .query = table.query,
                     .activity = "Making the table"};
  if (!request.path || !parameters_add_all(table.query, &session->line.shape, error))
    return false;
  if (!is_shown)
    return download(session, request, session->line.output, error);
  return add_default(table.query, "demangle", "1", error) &&
         add_default(table.query, "limit", MOST_ROWS_ON_A_TERMINAL, error) &&
         show_table(session, table, request, error);
}
