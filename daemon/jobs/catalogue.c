#include "daemon/jobs/catalogue.h"

#include "config.h"
#include "daemon/exec/task.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

static json_t *description;
static uint64_t fingerprint;
static char maker[sizeof PACKAGE_VERSION " 0123456789abcdef"];

json_t *catalogue_ask(const Options *options, Error *error) {
  json_t *reply = task_ask(json_build(error, "{s:s}", "task", "describe"), options, error);
  if (!reply)
    FAIL_WITHIN(error, "the worker does not start");
  return reply;
}

bool catalogue_load(const Options *options, Error *error) {
  if (!(description = catalogue_ask(options, error)))
    return false;
  if (json_integer_at(description, "protocol") != PROTOCOL_VERSION)
    return FAIL(error, ERROR_UNSUPPORTED_VERSION, "irstat-worker is from another release");
  SCOPED(arena_free) Arena arena = {0};
  const char *text = json_print(description, &arena, error);
  if (text)
    fingerprint = XXH3_64bits(text, strlen(text));
  (void)snprintf(maker, sizeof maker, PACKAGE_VERSION " %016" PRIx64, fingerprint);
  return text != NULL;
}

void catalogue_free(void) {
  json_release(&description);
}

json_t *catalogue_analyses(void) {
  return json_object_get(description, "analyses");
}

const char *catalogue_default_type(void) {
  JSON_EACH(analysis, catalogue_analyses()) {
    if (json_is_true(json_object_get(analysis, "default")))
      return json_string_at(analysis, "name");
  }
  return "";
}

const char *catalogue_llvm_version(void) {
  return json_string_at(description, "llvm_version");
}

json_t *catalogue_groups(void) {
  return json_object_get(description, "groups");
}

json_t *catalogue_group(Text name) {
  return json_object_getn(catalogue_groups(), name.data, name.size);
}

uint64_t catalogue_fingerprint(void) {
  return fingerprint;
}

const char *catalogue_maker(void) {
  return maker;
}

static const json_t *find_named(const json_t *array, Text name) {
  JSON_EACH(item, array) {
    if (text_is(name, json_string_at(item, "name")))
      return item;
  }
  return NULL;
}

const json_t *catalogue_find(Text name, Error *error) {
  const json_t *found = find_named(catalogue_analyses(), name);
  if (found)
    return found;
  Nearest nearest = {.wanted = name};
  JSON_EACH(analysis, catalogue_analyses()) {
    nearest_offer(&nearest, json_string_at(analysis, "name"));
  }
  FAIL(error, ERROR_UNKNOWN_TYPE, "there is no type '%.*s'; the nearest is '%s'", TEXT_ARGS(name),
       nearest.best);
  return NULL;
}

const json_t *analysis_parameter(const json_t *analysis, Text name) {
  return find_named(json_object_get(analysis, "parameters"), name);
}

bool parameter_is(const json_t *parameter, const char *kind) {
  return strcmp(json_string_at(parameter, "kind"), kind) == 0;
}
