#include "daemon/jobs/reference.h"

#include "daemon/store/records.h"

static bool parse_labels(Text list, json_t *labels, Error *error) {
  for (Text pair; text_next(&list, ',', &pair);) {
    Text value = pair;
    Text key;
    if (!text_contains(pair, TEXT("=")) || !text_next(&value, '=', &key))
      return FAIL(error, ERROR_BAD_PARAMETER,
                  "'%.*s' is not KEY=VALUE; write latest:project=app,branch=main", TEXT_ARGS(pair));
    if (json_object_setn_new(labels, key.data, key.size, json_stringn(value.data, value.size)) != 0)
      return FAIL_MEMORY(error);
  }
  return true;
}

static bool find_latest(Text list, JobRecord *record, Error *error) {
  SCOPED(json_release) json_t *labels = json_build(error, "{}");
  SCOPED(records_free) JobRecords found = {0};
  JobFilter filter = {.states = STATE_BIT(JOB_SUCCEEDED), .labels = labels, .limit = 1};
  if (!labels || !parse_labels(list, labels, error) || !records_find(&filter, &found, error))
    return false;
  if (found.count == 0)
    return FAIL(error, ERROR_NOT_FOUND,
                "no succeeded job has the labels '%.*s'; post one to /v1/jobs with label.KEY=VALUE "
                "for each",
                TEXT_ARGS(list));
  *record = record_copy(&found.items[0]);
  return true;
}

bool reference_resolve(Text reference, JobRecord *record, Error *error) {
  if (text_consume(&reference, TEXT("latest:")))
    return find_latest(reference, record, error);
  JobId id;
  return job_id_parse(reference, &id, error) && records_get(id, record, error);
}
