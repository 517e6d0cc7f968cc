// irstat query SQL [NAME=]PATH...
#include "client/job.h"

#include <ctype.h>
#include <unistd.h>

// Takes the next word off `rest`, and passes over strings and comments.
static bool next_word(Text *rest, Text *word) {
  for (Text skipped; rest->size > 0;) {
    size_t size = 0;
    while (size < rest->size &&
           (isalnum((unsigned char)rest->data[size]) || rest->data[size] == '_'))
      size++;
    if (size > 0)
      return text_take(rest, size, word);
    if (text_consume(rest, TEXT("'")))
      text_next(rest, '\'', &skipped);
    else if (text_consume(rest, TEXT("--")))
      text_next(rest, '\n', &skipped);
    else
      *rest = text_from(*rest, 1);
  }
  return false;
}

static bool is_one_of(Text word, const char *const *words) {
  while (*words && !text_equal_in_any_case(word, text_of(*words)))
    words++;
  return *words != NULL;
}

// Elsewhere such a name is a column's, as `modules` is one of instantiations.
static bool is_in_from_clause(Text sql, const char *name) {
  bool is_inside = false;
  for (Text word; next_word(&sql, &word);) {
    if (is_inside && text_equal_in_any_case(word, text_of(name)))
      return true;
    if (is_one_of(word, (const char *const[]){"from", "join", NULL}))
      is_inside = true;
    else if (is_one_of(word, (const char *const[]){"select", "where", "on", "by", "having", NULL}))
      is_inside = false;
  }
  return false;
}

static bool find_types(Session *session, Buffer *types, Error *error) {
  const json_t *catalogue = session_catalogue(session, error);
  if (!catalogue)
    return false;
  JSON_EACH(analysis, json_object_get(catalogue, "analyses")) {
    const char *name = json_string_at(analysis, "name");
    if (is_in_from_clause(text_of(session->line.words.items[1]), name))
      buffer_printf(types, "%s%s", types->size ? "," : "", name);
  }
  return buffer_string(types, error) != NULL;
}

static bool add_job(Session *session, const char *parameter, Inputs inputs, Parameters *query,
                    Error *error) {
  if (inputs.count == 1 && session->line.job.count == 0 && is_reference(session, inputs.paths[0]))
    return parameters_add(query, parameter, inputs.paths[0], error);
  SCOPED(buffer_free) Buffer types = {0};
  if (!find_types(session, &types, error))
    return false;
  if (types.size == 0)
    return FAIL(error, ERROR_BAD_PARAMETER,
                "the SQL names no analysis after FROM or JOIN; irstat list shows them");
  const json_t *job = job_run(session, types.data, inputs, strcmp(parameter, "job") == 0, error);
  return job && job_report(session, job, error) &&
         parameters_add(query, parameter, json_string_at(job, "id"), error);
}

// The paths with no name make one job, and each NAME=PATH another.
static bool add_jobs(Session *session, Parameters *query, Error *error) {
  const Words *words = &session->line.words;
  SCOPED(array_free) Words plain = {0};
  for (size_t i = 2; i < words->count; i++) {
    const char *word = words->items[i];
    size_t size = strcspn(word, "=/:.");
    if (size == 0 || word[size] != '=' || access(word, F_OK) == 0) {
      if (!ARRAY_PUSH(&plain, word, error))
        return false;
      continue;
    }
    const char *path = word + size + 1;
    const char *parameter = arena_printf(&session->arena, error, "job.%.*s", (int)size, word);
    if (!parameter || !add_job(session, parameter, (Inputs){&path, 1, false}, query, error))
      return false;
  }
  return (plain.count == 0 && query->count > 0) ||
         add_job(session, "job", (Inputs){plain.items, plain.count, false}, query, error);
}

bool run_query(Session *session, Error *error) {
  const CommandLine *line = &session->line;
  if (line->words.count < 2)
    return FAIL(error, ERROR_BAD_PARAMETER, "the SQL is missing");
  SCOPED(array_free) Parameters query = {0};
  TableRequest table = {"/v1/query", choose_format(session, error), .query = &query};
  return table.format && session_catalogue(session, error) && add_jobs(session, &query, error) &&
         parameters_add(&query, "sql", line->words.items[1], error) &&
         (!(line->accepts_partial || session->exit_status == EXIT_INCOMPLETE) ||
          parameters_add(&query, "partial", "1", error)) &&
         fetch_table(session, table, error);
}
