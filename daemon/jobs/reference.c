#include "daemon/jobs/reference.h"

#include "analysis/base/buffer.h"
#include "daemon/store/records.h"

#include <ctype.h>

// Moves the start of `rest` to `out`, up to the first of the separators that has no backslash.
static void take_until(Text *rest, const char *separators, Buffer *out) {
  for (; rest->size && !strchr(separators, rest->data[0]); *rest = text_from(*rest, 1)) {
    if (text_starts_with(*rest, TEXT("\\,")) || text_starts_with(*rest, TEXT("\\=")))
      *rest = text_from(*rest, 1);
    buffer_append_byte(out, rest->data[0]);
  }
}

static bool parse_labels(Text list, json_t *labels, Error *error) {
  while (list.size) {
    SCOPED(buffer_free) Buffer pair = {0};
    take_until(&list, "=,", &pair);
    size_t key_size = pair.size;
    if (!text_consume(&list, TEXT("=")))
      return FAIL(error, ERROR_BAD_PARAMETER,
                  "'%.*s' is not KEY=VALUE; write latest:project=app,branch=main, and \\, for a "
                  "comma within a label",
                  TEXT_ARGS(buffer_text(&pair)));
    take_until(&list, ",", &pair);
    list = text_from(list, 1);
    Text value = text_from(buffer_text(&pair), key_size);
    if (pair.failed || json_object_setn_new(labels, buffer_text(&pair).data, key_size,
                                            json_stringn(value.data, value.size)) != 0)
      return FAIL_MEMORY(error);
  }
  return true;
}

static void append_to_query(Buffer *query, const char *text) {
  for (; *text; text++)
    if (isalnum((unsigned char)*text) || strchr("-._~/", *text))
      buffer_append_byte(query, *text);
    else
      buffer_printf(query, "%%%02X", (unsigned char)*text);
}

static bool fail_none_found(Text list, json_t *labels, Error *error) {
  SCOPED(buffer_free) Buffer query = {0};
  const char *key = NULL;
  const json_t *value = NULL;
  json_object_foreach(labels, key, value) {
    buffer_printf(&query, "&label.");
    append_to_query(&query, key);
    buffer_append_byte(&query, '=');
    append_to_query(&query, json_string_value(value));
  }
  const char *parameters = buffer_string(&query, error);
  return parameters &&
         FAIL(error, ERROR_NOT_FOUND,
              "no succeeded job has the labels '%.*s', not counting any whose gate has not passed; "
              "post one to /v1/jobs?type=gate%s",
              TEXT_ARGS(list), parameters);
}

static bool find_latest(Text list, JobRecord *record, Error *error) {
  SCOPED(json_release) json_t *labels = json_build(error, "{}");
  SCOPED(records_free) JobRecords found = {0};
  JobFilter filter = {
      .states = STATE_BIT(JOB_SUCCEEDED), .labels = labels, .only_baselines = true, .limit = 1};
  if (!labels || !parse_labels(list, labels, error) || !records_find(&filter, &found, error))
    return false;
  if (found.count == 0)
    return fail_none_found(list, labels, error);
  *record = record_copy(&found.items[0]);
  return true;
}

bool reference_resolve(Text reference, JobRecord *record, Error *error) {
  if (text_consume(&reference, TEXT("latest:")))
    return find_latest(reference, record, error);
  JobId id;
  return job_id_parse(reference, &id, error) && records_get(id, record, error);
}
