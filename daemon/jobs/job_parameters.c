#include "daemon/jobs/job_parameters.h"

#include "analysis/base/buffer.h"
#include "daemon/jobs/arguments.h"
#include "daemon/jobs/catalogue.h"

#define LABEL_PREFIX TEXT("label.")

#include <stdlib.h>

#define LANGUAGE_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+#-_"

enum { MOST_LABELS = 64, LONGEST_LABEL = 1024 };

static const char *const common_names[] = {
    "type",   "corpus_dir",     "input",          "filename",
    "cache",  "max_projects",   "project_filter", "language_filter",
    "verify", "content_column", "sample",         "seed",
    NULL};

void job_parameters_free(JobParameters *parameters) {
  json_release(&parameters->given);
  interner_free(&parameters->seen);
  json_release(&parameters->labels);
}

// For PARAMETER or TYPE.PARAMETER: its description in the first analysis that takes it, or NULL.
static const json_t *described(Text name) {
  JSON_EACH(analysis, catalogue_analyses()) {
    const json_t *parameter = parameter_addressed(analysis, name);
    if (parameter)
      return parameter;
  }
  return NULL;
}

static bool is_parameter(Text name) {
  return text_is_among(name, common_names) || text_starts_with(name, LABEL_PREFIX) ||
         described(name);
}

bool job_parameters_takes_list(Text name) {
  return text_is(name, "type") || parameter_is(described(name), "list");
}

bool job_parameters_takes_part(Text name) {
  const json_t *parameter = described(name);
  return parameter && !parameter_is(parameter, "flag") && !parameter_is(parameter, "choice");
}

static bool fail_unknown(const JobParameters *parameters, Text name, Error *error) {
  Text type = TEXT("");
  Text bare = name;
  if (text_contains(name, TEXT(".")) && text_next(&bare, '.', &type) && text_is(type, "labels"))
    bare = TEXT("label.KEY");
  Nearest nearest = {.wanted = bare};
  nearest_offer(&nearest, "label.KEY");
  for (const char *const *each = common_names; *each; each++)
    nearest_offer(&nearest, *each);
  for (const char *const *each = parameters->other_names; each && *each; each++)
    nearest_offer(&nearest, *each);
  JSON_EACH(analysis, catalogue_analyses()) {
    if (type.size && !text_is(type, json_string_at(analysis, "name")))
      continue;
    JSON_EACH(parameter, json_object_get(analysis, "parameters")) {
      nearest_offer(&nearest, json_string_at(parameter, "name"));
    }
  }
  return FAIL(error, ERROR_UNKNOWN_PARAMETER, "there is no parameter '%.*s'; the nearest is '%s'",
              TEXT_ARGS(name), nearest.best);
}

static bool put_member(json_t **object, Text name, json_t *value, Error *error) {
  if (!*object)
    *object = json_object();
  return json_object_setn_new(*object, name.data, name.size, value) == 0 || FAIL_MEMORY(error);
}

// It takes over the value.
static bool append(JobParameters *parameters, Text name, json_t *new_value, Error *error) {
  SCOPED(json_release) json_t *value = new_value;
  json_t *values = json_object_getn(parameters->given, name.data, name.size);
  if (!values)
    return put_member(&parameters->given, name, json_pack("[O]", value), error);
  if (!text_is(name, "type") && !parameter_takes_many(described(name)))
    return FAIL(error, ERROR_BAD_PARAMETER, "'%.*s' is given twice, with different values",
                TEXT_ARGS(name));
  return json_push(values, json_incref(value), error);
}

// A value that is given again is dropped.
static bool add_value(JobParameters *parameters, Text name, Text value, Error *error) {
  SCOPED(buffer_free) Buffer key = {0};
  buffer_append(&key, name);
  buffer_append_byte(&key, '=');
  buffer_append(&key, value);
  size_t known = parameters->seen.keys.count;
  size_t number = 0;
  return (!text_is(name, "type") || catalogue_group(value) || catalogue_find(value, error)) &&
         buffer_check(&key, error) &&
         interner_add(&parameters->seen, buffer_text(&key), &number, error) &&
         (number < known || append(parameters, name, json_stringn(value.data, value.size), error));
}

static bool add_list(JobParameters *parameters, Text name, Text list, Error *error) {
  SCOPED(buffer_free) Buffer item = {0};
  for (size_t i = 0; i <= list.size; i++) {
    Text rest = text_from(list, i);
    if (rest.size > 0 && rest.data[0] != ',') {
      i += text_starts_with(rest, TEXT("\\,")) || text_starts_with(rest, TEXT("\\\\")) ||
           text_starts_with(rest, TEXT("\\:"));
      buffer_append_byte(&item, list.data[i]);
      continue;
    }
    Text value = text_trim(buffer_text(&item));
    if (!buffer_check(&item, error) || (value.size && !add_value(parameters, name, value, error)))
      return false;
    item.size = 0;
  }
  return json_object_getn(parameters->given, name.data, name.size) ||
         FAIL(error, ERROR_BAD_PARAMETER, "'%.*s' is an empty list", TEXT_ARGS(name));
}

static bool add_label(JobParameters *parameters, Text key, Text value, Error *error) {
  if (key.size == 0 || key.size > LONGEST_LABEL || value.size > LONGEST_LABEL)
    return FAIL(error, ERROR_BAD_PARAMETER,
                "label '%.*s': a label needs a key, and key and value have at most %d bytes each",
                TEXT_ARGS(key), LONGEST_LABEL);
  const json_t *earlier = json_object_getn(parameters->labels, key.data, key.size);
  if (earlier && !text_is(value, json_string_value(earlier)))
    return FAIL(error, ERROR_BAD_PARAMETER, "label '%.*s' is given twice, with different values",
                TEXT_ARGS(key));
  if (!earlier && json_object_size(parameters->labels) == MOST_LABELS)
    return FAIL(error, ERROR_BAD_PARAMETER, "a job has at most %d labels", MOST_LABELS);
  return put_member(&parameters->labels, key, json_stringn(value.data, value.size), error);
}

static bool is_plain_text(Text text) {
  return text_is_utf8(text) && !text_contains(text, TEXT("\0"));
}

bool job_parameters_add(JobParameters *parameters, Text name, Text value, Error *error) {
  if (!is_parameter(name))
    return fail_unknown(parameters, name, error);
  if (!is_plain_text(name) || !is_plain_text(value))
    return FAIL(error, ERROR_BAD_PARAMETER,
                "'%.*s' is not UTF-8 text; to send a file, give its part a file name",
                TEXT_ARGS(name));
  if (text_consume(&name, LABEL_PREFIX))
    return add_label(parameters, name, value, error);
  return job_parameters_takes_list(name) ? add_list(parameters, name, value, error)
                                         : add_value(parameters, name, value, error);
}

bool job_parameters_add_part(JobParameters *parameters, Text name, uint64_t offset, uint64_t size,
                             Error *error) {
  json_t *extent = json_pack("{s:I, s:I}", "offset", (json_int_t)offset, "size", (json_int_t)size);
  return append(parameters, name, extent, error);
}

const char *job_parameters_value(const JobParameters *parameters, const char *name) {
  return json_string_value(json_array_get(json_object_get(parameters->given, name), 0));
}

// An analysis that a group brings is optional, unless it is named by itself too.
static bool bind_analysis(const JobParameters *parameters, const char *type, bool is_optional,
                          Arena *arena, JobRequest *request, Error *error) {
  for (size_t i = 0; i < request->analysis_count; i++) {
    if (strcmp(request->analyses[i].type, type) == 0) {
      request->analyses[i].is_optional &= is_optional;
      return true;
    }
  }
  const json_t *analysis = catalogue_find(text_of(type), error);
  json_t *arguments = analysis ? arguments_bind(analysis, parameters->given, error) : NULL;
  if (!arguments || !json_adopt(arena, arguments, error))
    return false;
  request->analyses[request->analysis_count++] =
      (RequestedAnalysis){json_string_at(analysis, "name"), arguments, is_optional};
  return true;
}

static bool bind_analyses(const JobParameters *parameters, Arena *arena, JobRequest *request,
                          Error *error) {
  const json_t *types = json_object_get(parameters->given, "type");
  size_t most = json_array_size(catalogue_analyses());
  if (!(request->analyses = ARENA_NEW(arena, RequestedAnalysis, most, error)))
    return false;
  if (!types && !parameters->no_default_type)
    return bind_analysis(parameters, catalogue_default_type(), false, arena, request, error);
  JSON_EACH(type, types) {
    const char *name = json_string_value(type);
    const json_t *group = catalogue_group(text_of(name));
    if (!group && !bind_analysis(parameters, name, false, arena, request, error))
      return false;
    JSON_EACH(member, group) {
      if (!bind_analysis(parameters, json_string_value(member), true, arena, request, error))
        return false;
    }
  }
  return true;
}

static bool check_taken(const JobRequest *request, const char *name, Error *error) {
  const char *taker = NULL;
  JSON_EACH(analysis, catalogue_analyses()) {
    if (!parameter_addressed(analysis, text_of(name)))
      continue;
    taker = json_string_at(analysis, "name");
    if (request_analysis(request, taker))
      return true;
  }
  return !taker || FAIL(error, ERROR_UNKNOWN_PARAMETER,
                        "no requested type takes the parameter '%s'; %s does", name, taker);
}

static bool put_sample(const JobParameters *parameters, json_t *filters, Error *error) {
  const char *sample = job_parameters_value(parameters, "sample");
  const char *seed = job_parameters_value(parameters, "seed");
  if (!sample)
    return !seed || FAIL(error, ERROR_BAD_PARAMETER, "seed has no effect without sample");
  char *end = NULL;
  double share = strtod(sample, &end);
  int64_t number = 0;
  if (*end || !(share > 0 && share <= 1))
    return FAIL(error, ERROR_BAD_PARAMETER,
                "sample is '%s'; give a fraction above 0 and up to 1, such as 0.01", sample);
  if (seed && (!text_to_integer(text_of(seed), &number) || number < 0))
    return FAIL(error, ERROR_BAD_PARAMETER, "seed is '%s'; give a number from 0 up", seed);
  return json_put(filters, "sample", json_real(share), error) &&
         json_put(filters, "seed", json_integer(number), error);
}

static bool put_filters(const JobParameters *parameters, json_t *filters, Error *error) {
  const char *most = job_parameters_value(parameters, "max_projects");
  const char *project = job_parameters_value(parameters, "project_filter");
  const char *language = job_parameters_value(parameters, "language_filter");
  int64_t count = 0;
  if (most && (!text_to_integer(text_of(most), &count) || count < 1))
    return FAIL(error, ERROR_BAD_PARAMETER, "max_projects is '%s'; give a number from 1 up", most);
  if (language && (!*language || language[strspn(language, LANGUAGE_CHARACTERS)]))
    return FAIL(error, ERROR_BAD_PARAMETER,
                "language_filter is '%s'; give one language, such as c, cpp or rust, or none",
                language);
  const char *column = job_parameters_value(parameters, "content_column");
  return put_sample(parameters, filters, error) &&
         (!column || json_put(filters, "content_column", json_bytes(text_of(column)), error)) &&
         (!most || json_put(filters, "max_projects", json_integer(count), error)) &&
         (!project || json_put(filters, "project_filter", json_bytes(text_of(project)), error)) &&
         (!language || json_put(filters, "language_filter", json_string(language), error));
}

// A flag that is not given keeps its value.
static bool read_flag(const JobParameters *parameters, const char *name, bool *flag, Error *error) {
  const char *given = job_parameters_value(parameters, name);
  return !given || parse_flag(name, text_of(given), flag, error);
}

bool job_parameters_request(const JobParameters *parameters, Arena *arena, JobRequest *request,
                            Error *error) {
  json_t *labels = parameters->labels ? json_incref(parameters->labels) : json_object();
  *request = (JobRequest){.labels = json_adopt(arena, labels, error),
                          .filters = json_adopt(arena, json_object(), error),
                          .cache = true};
  if (!request->labels || !request->filters || !bind_analyses(parameters, arena, request, error))
    return false;
  const char *name = NULL;
  const json_t *values = NULL;
  json_object_foreach(parameters->given, name, values) {
    if (!check_taken(request, name, error))
      return false;
  }
  return put_filters(parameters, request->filters, error) &&
         read_flag(parameters, "cache", &request->cache, error) &&
         read_flag(parameters, "verify", &request->verify, error);
}
