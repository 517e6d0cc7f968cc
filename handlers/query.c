// GET and POST /v1/query: one SELECT on jobs' results.
#include "analysis/base/file.h"
#include "daemon/derived/statement.h"
#include "daemon/jobs/reference.h"
#include "handlers/results.h"
#include "handlers/routes.h"
#include "handlers/support.h"

#include <inttypes.h>

static const char *const parameters[] = {"sql", "job", "job.NAME", "partial", SHAPE_PARAMETER_NAMES,
                                         NULL};

typedef struct {
  Download download; // For the format and the shape.
  QueriedJobs jobs;
  Text references[MOST_QUERIED_JOBS];
} Querying;

static void release(void *state) {
  Querying *querying = state;
  for (size_t i = 0; i < querying->jobs.count; i++)
    record_free(&querying->jobs.items[i].job);
}

static bool is_job_name(Text name) {
  static const char word[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  return name.size > 0 && strspn(name.data, word) == name.size &&
         !text_equal_in_any_case(name, TEXT("main")) && !text_equal_in_any_case(name, TEXT("temp"));
}

static bool add_job(Querying *querying, Pair pair, Error *error) {
  QueriedJobs *jobs = &querying->jobs;
  Text name = text_from(pair.name, strlen("job."));
  if (!text_is(pair.name, "job") && !is_job_name(name))
    return FAIL(error, ERROR_BAD_PARAMETER,
                "in '%.*s', a job's name has letters, digits and _, and is not main or temp",
                TEXT_ARGS(pair.name));
  for (size_t i = 0; i < jobs->count; i++)
    if (text_equal_in_any_case(name, text_of(jobs->items[i].name)))
      return FAIL(error, ERROR_BAD_PARAMETER, "'%.*s' is given twice", TEXT_ARGS(pair.name));
  if (jobs->count == MOST_QUERIED_JOBS)
    return FAIL(error, ERROR_BAD_PARAMETER, "a query takes at most %d jobs", MOST_QUERIED_JOBS);
  querying->references[jobs->count] = pair.value;
  jobs->items[jobs->count++].name = name.data;
  return true;
}

static bool take_pair(Request *request, Pair pair, Error *error) {
  Querying *querying = request->state;
  if (memchr(pair.value.data, '\0', pair.value.size))
    return FAIL(error, ERROR_BAD_PARAMETER, "'%.*s' holds a NUL; send it as UTF-8",
                TEXT_ARGS(pair.name));
  if (text_is(pair.name, "job") || text_starts_with(pair.name, TEXT("job.")))
    return add_job(querying, pair, error);
  if (!text_is(pair.name, "sql"))
    return text_is_among(pair.name, parameters)
               ? download_set(&querying->download, &request->arena, pair, error)
               : fail_unknown_parameter(pair.name, parameters, error);
  if (querying->jobs.sql.data)
    return FAIL(error, ERROR_BAD_PARAMETER, "'sql' is given twice");
  querying->jobs.sql = text_without_bom(pair.value);
  return true;
}

static bool take_pairs(Request *request, Pairs pairs, Error *error) {
  for (size_t i = 0; i < pairs.count; i++)
    if (!take_pair(request, pairs.items[i], error))
      return false;
  return true;
}

static bool take_json(Request *request, Error *error) {
  json_t *object = json_adopt(&request->arena, json_parse(request->body.json, error), error);
  if (!object)
    return false;
  if (!json_is_object(object))
    return FAIL(error, ERROR_BAD_JSON, "the body must be an object, with sql and job");
  const char *name = NULL;
  json_t *value = NULL;
  json_object_foreach(object, name, value) {
    const char *text = json_is_string(value) ? json_string_value(value)
                                             : json_print(value, &request->arena, error);
    if (!text || !take_pair(request, (Pair){text_of(name), text_of(text)}, error))
      return false;
  }
  return true;
}

// curl calls any body a form, so only its start tells a form from the SQL itself.
static bool is_form(Text body) {
  Text name = {body.data, strcspn(body.data, "=.")};
  return name.size < body.size && text_is_among(name, parameters);
}

static bool take_file(Request *request, const BodyFile *file, Error *error) {
  const Options *options = request->application;
  if (file->size > options->max_field)
    return FAIL(error, ERROR_TOO_LARGE,
                "the query has %" PRIu64 " bytes, and the limit is %" PRIu64 " (--max-field)",
                file->size, options->max_field);
  char *bytes = ARENA_NEW(&request->arena, char, file->size + 1, error);
  if (!bytes || !file_read_at(request->body.spool, file->offset, bytes, file->size, error))
    return false;
  Text text = {bytes, file->size};
  Pairs form;
  if (file->field.size == 0 && is_form(text))
    return form_decode(text, &request->arena, &form, error) && take_pairs(request, form, error);
  return take_pair(request, (Pair){file->field.size ? file->field : TEXT("sql"), text}, error);
}

static bool take_body(Request *request, Error *error) {
  const Body *body = &request->body;
  if (body->kind == BODY_JSON)
    return take_json(request, error);
  for (size_t i = 0; i < body->file_count; i++)
    if (body->files[i].size > 0 && !take_file(request, &body->files[i], error))
      return false;
  return take_pairs(request, body->fields, error);
}

static bool warn_of_jobs(Request *request, const QueriedJobs *jobs, Error *error) {
  size_t total = 0;
  for (size_t i = 0; i < jobs->count; i++) {
    const JobRecord *job = &jobs->items[i].job;
    size_t count = json_array_size(job->outcome->warnings);
    const char *text =
        arena_printf(&request->arena, error, "a job has warnings; see /v1/jobs/%s", job->id.text);
    if (!text || (count > 0 && !reply_header(request, "Irstat-Warning", text, error)))
      return false;
    total += count;
  }
  const char *count = arena_printf(&request->arena, error, "%zu", total);
  return count && reply_header(request, "Irstat-Warnings", count, error);
}

static bool send_answer(Request *request, Error *error) {
  Querying *querying = request->state;
  Download *download = &querying->download;
  QueriedJobs *jobs = &querying->jobs;
  if (!take_body(request, error))
    return false;
  if (!jobs->sql.data || jobs->count == 0)
    return FAIL(error, ERROR_BAD_PARAMETER,
                "'%s' is missing; give sql=SELECT..., and job= with an id or latest:KEY=VALUE,...",
                jobs->sql.data ? "job" : "sql");
  for (size_t i = 0; i < jobs->count; i++)
    if (!reference_resolve(querying->references[i], &jobs->items[i].job, error))
      return FAIL_WITHIN(error, "job%s%s", *jobs->items[i].name ? "." : "", jobs->items[i].name);
  jobs->allow_partial = download->allow_partial;
  TableSource table;
  return derive_statement(&download->derivation, jobs, &table, error) &&
         download_reply(download, request, &table, error) && warn_of_jobs(request, jobs, error);
}

static bool derive_answer(Request *request, UNUSED Error *error) {
  return download_derive(&((Querying *)request->state)->download, request, send_answer);
}

static bool read_query(Request *request, Error *error) {
  Querying *querying = state_new(request, sizeof *querying, release, error);
  return querying && download_start(&querying->download, request, TEXT(""), error) &&
         take_pairs(request, request->query, error);
}

bool handle_query(Request *request, Error *error) {
  return read_query(request, error) && derive_answer(request, error);
}

bool handle_posted_query(Request *request, Error *error) {
  return read_query(request, error) && request_read_body(request, derive_answer);
}
