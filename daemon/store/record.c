#include "daemon/store/record.h"

#include <sys/random.h>
#include <time.h>

// Base 32 without the letters that are easily misread.
static const char id_alphabet[] = "0123456789abcdefghjkmnpqrstvwxyz";

static const char *const state_names[JOB_STATE_COUNT] = {"queued",  "running", "succeeded",
                                                         "partial", "failed",  "cancelled"};

void record_free(JobRecord *record) {
  json_release(&record->request);
  json_release(&record->outcome);
}

JobRecord record_copy(const JobRecord *record) {
  json_incref(record->request);
  json_incref(record->outcome);
  return *record;
}

const char *job_state_name(JobState state) {
  return state_names[state];
}

bool job_state_named(Text name, JobState *state, Error *error) {
  Nearest nearest = {.wanted = name};
  for (*state = 0; *state < JOB_STATE_COUNT; ++*state) {
    if (text_is(name, state_names[*state]))
      return true;
    nearest_offer(&nearest, state_names[*state]);
  }
  return FAIL(error, ERROR_BAD_PARAMETER, "there is no state '%.*s'; the nearest is '%s'",
              TEXT_ARGS(name), nearest.best);
}

bool job_id_generate(JobId *id, Error *error) {
  unsigned char bytes[JOB_ID_LENGTH];
  if (getentropy(bytes, sizeof bytes) != 0)
    return FAIL_SYSTEM(error, "cannot make a job id");
  *id = (JobId){0};
  for (size_t i = 0; i < JOB_ID_LENGTH; i++)
    id->text[i] = id_alphabet[bytes[i] % (sizeof id_alphabet - 1)];
  return true;
}

bool job_id_parse(Text text, JobId *id, Error *error) {
  *id = (JobId){0};
  if (text.size == JOB_ID_LENGTH)
    memcpy(id->text, text.data, text.size);
  return strspn(id->text, id_alphabet) == JOB_ID_LENGTH ||
         FAIL(error, ERROR_NOT_FOUND, "there is no job '%.*s'", TEXT_ARGS(text));
}

json_t *record_failure(const JobRecord *job) {
  if (job->state != JOB_FAILED)
    return NULL;
  json_t *own = json_object_get(job->outcome, "error");
  json_t *first =
      json_object_iter_value(json_object_iter(json_object_get(job->outcome, "results")));
  return own ? own : json_object_get(first, "error");
}

const json_t *request_analysis(const json_t *request, const char *name) {
  JSON_EACH(analysis, json_object_get(request, "analyses")) {
    if (strcmp(json_string_at(analysis, "name"), name) == 0)
      return analysis;
  }
  return NULL;
}

json_t *record_timestamp(int64_t milliseconds) {
  time_t seconds = milliseconds / 1000;
  struct tm parts;
  char text[32];
  if (milliseconds == 0)
    return json_null();
  if (!gmtime_r(&seconds, &parts) || !strftime(text, sizeof text, "%FT%TZ", &parts))
    return NULL;
  return json_string(text);
}

bool record_expect_unchanged(const JobRecord *earlier, json_t *source, Error *error) {
  if (json_integer_at(source, "unchanged_since") != 0)
    return true;
  json_int_t seen = json_integer_at(earlier->outcome, "newest_change");
  return json_put(source, "unchanged_since",
                  json_integer(seen ? seen : earlier->created_at * 1000000), error);
}
