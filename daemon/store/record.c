#include "daemon/store/record.h"

#include <sys/random.h>
#include <time.h>

// Base 32 without the letters that are easily misread.
static const char id_alphabet[] = "0123456789abcdefghjkmnpqrstvwxyz";

static const char *const state_names[JOB_STATE_COUNT] = {"queued",  "running", "succeeded",
                                                         "partial", "failed",  "cancelled"};

void record_free(JobRecord *record) {
  job_request_release(&record->request);
  job_outcome_release(&record->outcome);
}

JobRecord record_copy(const JobRecord *record) {
  job_request_share(record->request);
  job_outcome_share(record->outcome);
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
  return job->outcome->error ? job->outcome->error : job->outcome->results[0].error;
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

JobSource record_source_again(const JobRecord *job) {
  JobSource source = job->request->source;
  int64_t seen = job->outcome ? job->outcome->newest_change : 0;
  if (source.unchanged_since == 0)
    source.unchanged_since = seen ? seen : job->created_at * 1000000;
  return source;
}
