#include "handlers/submission.h"

#include "analysis/base/file.h"

#include <inttypes.h>

// What a raw body is called when the client gives no `filename`.
#define UNNAMED_UPLOAD "upload"

static const char *const gate_parameter_names[] = {"base", "head", "rules", NULL};

void submission_free(Submission *submission) {
  job_parameters_free(&submission->parameters);
  json_release(&submission->new_job.uploads);
}

static bool is_for_download(const Submission *submission, Text name) {
  return submission->download && text_is_among(name, download_parameters);
}

static bool is_rules(const Submission *submission, Text name) {
  return submission->gate && text_is(name, "rules");
}

static bool take_gate_pair(GateParameters *parameters, Arena *arena, Pair pair, Error *error) {
  Text *value = &parameters->rules;
  if (!text_is(pair.name, "rules"))
    value = text_is(pair.name, "base") ? &parameters->base : &parameters->head;
  if (value->data && !text_equal(*value, pair.value))
    return FAIL(error, ERROR_BAD_PARAMETER, "'%.*s' is given twice, with different values",
                TEXT_ARGS(pair.name));
  if (value != &parameters->rules && pair.value.size == 0)
    return FAIL(error, ERROR_BAD_PARAMETER,
                "'%.*s' is empty; give a job's id, or latest:KEY=VALUE,...", TEXT_ARGS(pair.name));
  *value = pair.value;
  return arena_keep(arena, value, error);
}

static bool take_pair(Submission *submission, Request *request, Pair pair, Error *error) {
  if (submission->gate && text_is_among(pair.name, gate_parameter_names))
    return take_gate_pair(submission->gate, &request->arena, pair, error);
  if (is_for_download(submission, pair.name))
    return download_set(submission->download, &request->arena, pair, error);
  if (submission->download && text_is(pair.name, "type") &&
      !text_equal(pair.value, submission->download->type))
    return FAIL(error, ERROR_BAD_PARAMETER,
                "the path already names the type; for several types, post to /v1/jobs");
  return job_parameters_add(&submission->parameters, pair.name, pair.value, error);
}

static bool take_pairs(Submission *submission, Request *request, Pairs pairs, Error *error) {
  for (size_t i = 0; i < pairs.count; i++)
    if (!take_pair(submission, request, pairs.items[i], error))
      return false;
  return true;
}

bool submission_read_query(Submission *submission, Request *request, Error *error) {
  if (submission->download) {
    submission->parameters.other_names = download_parameters;
    if (!job_parameters_add(&submission->parameters, TEXT("type"), submission->download->type,
                            error))
      return false;
  }
  if (submission->gate) {
    submission->parameters.other_names = gate_parameter_names;
    submission->parameters.no_default_type = true;
  }
  return take_pairs(submission, request, request->query, error);
}

// A JSON value as it would be written in a query.
static const char *scalar_text(const char *name, const json_t *value, Arena *arena, Error *error) {
  if (json_is_string(value))
    return json_string_value(value);
  if (json_is_number(value) || json_is_boolean(value))
    return json_print(value, arena, error);
  FAIL(error, ERROR_BAD_PARAMETER, "'%s' must be a string, a number or a boolean", name);
  return NULL;
}

static bool take_scalar(Submission *submission, Request *request, const char *name,
                        const json_t *value, Error *error) {
  const char *text = scalar_text(name, value, &request->arena, error);
  return text && take_pair(submission, request, (Pair){text_of(name), text_of(text)}, error);
}

static bool take_as_comma_list(Submission *submission, Request *request, const char *name,
                               const json_t *array, Error *error) {
  SCOPED(buffer_free) Buffer list = {0};
  JSON_EACH(item, array) {
    const char *text = scalar_text(name, item, &request->arena, error);
    if (!text)
      return false;
    if (list.size)
      buffer_append_byte(&list, ',');
    for (; *text; text++) {
      if (*text == ',' || *text == '\\')
        buffer_append_byte(&list, '\\');
      buffer_append_byte(&list, *text);
    }
  }
  const char *joined = buffer_string(&list, error);
  return joined && take_pair(submission, request, (Pair){text_of(name), text_of(joined)}, error);
}

static bool take_labels(Submission *submission, Request *request, json_t *labels, Error *error) {
  if (!json_is_object(labels))
    return FAIL(error, ERROR_BAD_PARAMETER, "'labels' must be an object");
  const char *key = NULL;
  const json_t *value = NULL;
  json_object_foreach(labels, key, value) {
    const char *name = arena_printf(&request->arena, error, "label.%s", key);
    if (!name || !take_scalar(submission, request, name, value, error))
      return false;
  }
  return true;
}

static bool take_member(Submission *submission, Request *request, const char *name, json_t *value,
                        Error *error) {
  if (strcmp(name, "labels") == 0)
    return take_labels(submission, request, value, error);
  if (is_rules(submission, text_of(name)) && !json_is_string(value)) {
    const char *text = json_print(value, &request->arena, error);
    return text && take_pair(submission, request, (Pair){text_of(name), text_of(text)}, error);
  }
  if (!json_is_array(value))
    return take_scalar(submission, request, name, value, error);
  if (job_parameters_takes_list(text_of(name)) ||
      (is_for_download(submission, text_of(name)) && strcmp(name, "where") != 0 &&
       strcmp(name, "having") != 0))
    return take_as_comma_list(submission, request, name, value, error);
  JSON_EACH(item, value) {
    if (!take_scalar(submission, request, name, item, error))
      return false;
  }
  return true;
}

static bool take_json(Submission *submission, Request *request, Error *error) {
  SCOPED(json_release) json_t *body = json_parse(request->body.json, error);
  if (!body)
    return false;
  if (!json_is_object(body))
    return FAIL(error, ERROR_BAD_JSON, "a JSON body must be an object of parameters");
  const char *name = NULL;
  json_t *value = NULL;
  json_object_foreach(body, name, value) {
    if (!take_member(submission, request, name, value, error))
      return false;
  }
  return true;
}

static bool add_upload(Submission *submission, Text name, const BodyFile *file, Error *error) {
  json_t **uploads = &submission->new_job.uploads;
  if (!*uploads)
    *uploads = json_array();
  return json_push(*uploads,
                   json_pack("{s:o, s:I, s:I}", "name", json_bytes(name), "offset",
                             (json_int_t)file->offset, "size", (json_int_t)file->size),
                   error);
}

static bool take_rules_part(GateParameters *parameters, Request *request, const BodyFile *part,
                            Error *error) {
  const Options *options = request->application;
  if (parameters->rules.data)
    return FAIL(error, ERROR_BAD_PARAMETER, "'rules' is given twice");
  if (part->size > options->max_field)
    return FAIL(error, ERROR_TOO_LARGE,
                "the rules have %" PRIu64 " bytes, and the limit is %" PRIu64 " (--max-field)",
                part->size, options->max_field);
  char *bytes = ARENA_NEW(&request->arena, char, part->size + 1, error);
  parameters->rules = (Text){bytes, part->size};
  return bytes && file_read_at(request->body.spool, part->offset, bytes, part->size, error);
}

static bool take_parameter_part(Submission *submission, Request *request, const BodyFile *file,
                                Error *error) {
  return is_rules(submission, file->field)
             ? take_rules_part(submission->gate, request, file, error)
             : job_parameters_add_part(&submission->parameters, file->field, file->offset,
                                       file->size, error);
}

static bool take_parts(Submission *submission, Request *request, Error *error) {
  const Body *body = &request->body;
  SCOPED(interner_free) Interner names = {0};
  for (const BodyFile *file = body->files; file < body->files + body->file_count; file++) {
    if (is_rules(submission, file->field) || job_parameters_takes_part(file->field)) {
      if (!take_parameter_part(submission, request, file, error))
        return false;
      continue;
    }
    size_t number = 0;
    if (interner_find(&names, file->name, &number))
      return FAIL(error, ERROR_BAD_MULTIPART,
                  "two files are named '%.*s'; send a tar, which keeps their directories apart",
                  TEXT_ARGS(file->name));
    if (!interner_add(&names, file->name, &number, error) ||
        !add_upload(submission, file->name, file, error))
      return false;
  }
  return true;
}

static bool take_body(Submission *submission, Request *request, Error *error) {
  const Body *body = &request->body;
  if (body->kind == BODY_JSON)
    return take_json(submission, request, error);
  if (body->kind == BODY_MULTIPART)
    return take_pairs(submission, request, body->fields, error) &&
           take_parts(submission, request, error);
  const char *name = job_parameters_value(&submission->parameters, "filename");
  return (!name && body->files[0].size == 0) ||
         add_upload(submission, text_of(name && *name ? name : UNNAMED_UPLOAD), body->files, error);
}

bool submission_read_body(Submission *submission, Request *request, Error *error) {
  if (!take_body(submission, request, error))
    return false;
  NewJob *new_job = &submission->new_job;
  new_job->spool = request->body.spool;
  new_job->corpus_dir = job_parameters_value(&submission->parameters, "corpus_dir");
  new_job->input = job_parameters_value(&submission->parameters, "input");
  if (request->body.kind != BODY_RAW && job_parameters_value(&submission->parameters, "filename"))
    return FAIL(error, ERROR_BAD_PARAMETER, "'filename' names a raw body, and this is not one");
  if (!job_parameters_request(&submission->parameters, &request->arena, &new_job->request, error))
    return false;
  int sources = !!new_job->uploads + !!new_job->corpus_dir + !!new_job->input;
  if (submission->gate && submission->gate->head.data)
    return sources == 0 || FAIL(error, ERROR_BAD_PARAMETER,
                                "head= names the build, so give no upload, corpus_dir or input");
  if (sources == 0)
    return FAIL(error, ERROR_NO_INPUT,
                "the body is empty or holds no file; upload one (curl -T FILE), or give corpus_dir "
                "or input. An empty file needs filename=");
  return sources == 1 ||
         FAIL(error, ERROR_BAD_PARAMETER, "give only one of an upload, corpus_dir and input");
}
