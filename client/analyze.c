// irstat TYPE PATH...
#include "client/job.h"

#include <unistd.h>

static bool check_fit_for_file(const CommandLine *line, const char *media_type, Error *error) {
  const char *type = line->words.items[0];
  if (line->shape.count || line->format)
    return FAIL(error, ERROR_BAD_PARAMETER, "%s gives a file and no table, so it takes no --%s",
                type, line->format ? "format" : line->shape.items[0].name);
  bool is_text = text_starts_with(text_of(media_type), TEXT("text/")) ||
                 strcmp(media_type, "application/yaml") == 0;
  return is_text || line->output || !isatty(STDOUT_FILENO) ||
         FAIL(error, ERROR_BAD_PARAMETER, "what %s gives is not for a terminal; give -o FILE",
              type);
}

// As for a table, the name of the output chooses the format.
static bool choose_container(CommandLine *line, Error *error) {
  return strcmp(line->words.items[0], "export") != 0 || !line->output ||
         !text_ends_with(text_of(line->output), TEXT(".parquet")) ||
         parameters_find(&line->job, "container") ||
         parameters_add(&line->job, "container", "parquet", error);
}

bool run_analysis(Session *session, Error *error) {
  const CommandLine *line = &session->line;
  const char *type = line->words.items[0];
  const json_t *analysis = session_analysis(session, type, error);
  const char *media_type = json_string_at(analysis, "media_type");
  const char *format = NULL;
  if (!analysis || !choose_container(&session->line, error) ||
      (*media_type ? !check_fit_for_file(line, media_type, error)
                   : !(format = choose_format(session, error))))
    return false;
  Inputs inputs = {line->words.items + 1, line->words.count - 1, .needs_sources = false};
  const json_t *job = job_run(session, type, inputs, true, error);
  SCOPED(array_free) Parameters query = {0};
  if (!job || !job_report(session, job, error) || !parameters_add(&query, "partial", "1", error))
    return false;
  const char *path = arena_printf(&session->arena, error, "/v1/jobs/%s/results/%s",
                                  json_string_at(job, "id"), type);
  if (!path)
    return false;
  return format ? fetch_table(session, (TableRequest){path, format, analysis, &query, NULL}, error)
                : download(session, (Request){.path = path, .query = &query}, line->output, error);
}
