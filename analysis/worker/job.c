#include "analysis/worker/job.h"

#include "analysis/input/loading.h"
#include "analysis/worker/fields.h"
#include "analysis/worker/step.h"
#include "analysis/worker/tasks.h"

#include <stdlib.h>

typedef ARRAY(Text) Values;

bool job_read(const json_t *document, Arena *arena, Job *job, Error *error) {
  const json_t *list = json_object_get(document, "analyses");
  *job = (Job){.count = json_array_size(list)};
  job->verify = json_is_true(json_object_get(document, "verify"));
  if (job->count == 0)
    return FAIL(error, ERROR_INTERNAL, "the task's job has no analyses");
  job->analyses = ARENA_NEW(arena, JobAnalysis, job->count, error);
  if (!job->analyses)
    return false;
  for (size_t i = 0; i < job->count; i++) {
    const json_t *item = json_array_get(list, i);
    JobAnalysis *entry = &job->analyses[i];
    const char *name = NULL;
    entry->arguments = json_object_get(item, "arguments");
    if (!field_string(item, "name", arena, &name, error) ||
        !(entry->analysis = analysis_named(name, error)) ||
        !(entry->activity = arena_printf(arena, error, "running %s", name)))
      return false;
    entry->is_optional = json_is_true(json_object_get(item, "optional"));
    if (entry->is_optional && entry->analysis->plan.if_named) {
      Analysis *narrowed = ARENA_NEW(arena, Analysis, 1, error);
      if (!narrowed)
        return false;
      *narrowed = *entry->analysis;
      narrowed->plan.reads &= ~narrowed->plan.if_named;
      entry->analysis = narrowed;
    }
    job->reads |= entry->analysis->plan.reads;
  }
  return true;
}

bool job_uses_llvm(const Job *job, InputKind kind) {
  for (size_t i = 0; i < job->count; i++) {
    const Analysis *analysis = job->analyses[i].analysis;
    // The bitstream analyses read bitcode too, but never as IR.
    bool reads_ir = (analysis->plan.reads & READS_IR) == READS_IR && (KIND_BIT(kind) & READS_IR);
    if (reads_ir && !analysis->plan.direct)
      return true;
  }
  return job->verify;
}

static bool add_value(Values *values, Text value, Arena *arena, Error *error) {
  return arena_keep(arena, &value, error) && ARRAY_PUSH(values, value, error);
}

static bool add_contents(Values *values, const Parameter *parameter, Text contents, Arena *arena,
                         Error *error) {
  if (parameter->kind == PARAMETER_FILE)
    return add_value(values, contents, arena, error);
  const char *nul = contents.size ? memchr(contents.data, '\0', contents.size) : NULL;
  if (nul)
    return FAIL(error, ERROR_BAD_PARAMETER, "byte %td is NUL; save the file as UTF-8 text",
                nul - contents.data);
  contents = text_trim(text_without_bom(contents));
  if (parameter->kind != PARAMETER_TEXTS && parameter->kind != PARAMETER_LIST)
    return parameter_check_value(parameter, contents, error) &&
           add_value(values, contents, arena, error);
  for (Text line; text_next(&contents, '\n', &line);)
    if (text_trim(line).size > 0 && !add_value(values, text_trim(line), arena, error))
      return false;
  return true;
}

static bool add_given(Values *values, const Parameter *parameter, const json_t *given, Arena *arena,
                      Error *error) {
  if (json_is_string(given))
    return add_value(values, text_of(json_string_value(given)), arena, error);
  SCOPED(arena_free) Arena loaded = {0};
  Extent extent;
  Text contents;
  return field_extent(given, &loaded, &extent, error) &&
         extent_load(&extent, &loaded, &contents, error) &&
         add_contents(values, parameter, contents, arena, error);
}

static bool read_argument(const Parameter *parameter, const json_t *given, Arena *arena,
                          Argument *argument, Error *error) {
  SCOPED(array_free) Values values = {0};
  for (size_t i = 0; i < json_array_size(given); i++)
    if (!add_given(&values, parameter, json_array_get(given, i), arena, error))
      return false;
  if (parameter->required && values.count == 0)
    return FAIL(error, ERROR_BAD_PARAMETER, "a value is required");
  *argument = (Argument){parameter->name, values.items, values.count};
  values = (Values){0};
  return arena_adopt(arena, (void *)argument->values, free, error);
}

static bool read_arguments(const JobAnalysis *entry, Arena *arena, Arguments *arguments,
                           Error *error) {
  Parameters parameters = entry->analysis->parameters;
  Argument *items = ARENA_NEW(arena, Argument, parameters.count, error);
  if (!items)
    return false;
  arguments->items = items;
  for (size_t i = 0; i < parameters.count; i++) {
    const Parameter *parameter = &parameters.items[i];
    const json_t *given = json_object_get(entry->arguments, parameter->name);
    if (!read_argument(parameter, given, arena, &items[arguments->count], error))
      return FAIL_WITHIN(error, "%s", parameter->name);
    arguments->count += json_array_size(given) > 0;
  }
  return true;
}

typedef struct {
  JobAnalysis *entry;
  Arena *arena;
  bool verify;
} Preparation;

static bool prepare(void *context, Error *error) {
  JobAnalysis *entry = ((Preparation *)context)->entry;
  Arena *arena = ((Preparation *)context)->arena;
  bool verify = ((Preparation *)context)->verify;
  const Plan *plan = &entry->analysis->plan;
  Arguments *arguments = ARENA_NEW(arena, Arguments, 1, error);
  return arguments && read_arguments(entry, arena, arguments, error) &&
         digest_settings(entry->analysis, arguments, verify, &entry->digest, error) &&
         (!plan->prepare || plan->prepare(arguments, arena, &entry->settings, error));
}

bool job_prepare(Job *job, Arena *arena, Error *error) {
  for (size_t i = 0; i < job->count; i++) {
    const char *name = job->analyses[i].analysis->name;
    if (!step_run(step_id(step_id(0, TEXT("prepare")), text_of(name)), "reading the parameters",
                  prepare, &(Preparation){&job->analyses[i], arena, job->verify}, error))
      return FAIL_WITHIN(error, "%s", name);
  }
  return true;
}

bool job_digest(Job *job, Error *error) {
  for (size_t i = 0; i < job->count; i++) {
    SCOPED(arena_free) Arena arena = {0};
    JobAnalysis *entry = &job->analyses[i];
    Arguments arguments = {0};
    if (!read_arguments(entry, &arena, &arguments, error) ||
        !digest_settings(entry->analysis, &arguments, job->verify, &entry->digest, error))
      return FAIL_WITHIN(error, "%s", entry->analysis->name);
  }
  return true;
}

static bool move_extent(json_t *value, ExtentMove *move, void *context, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  Extent extent;
  return field_extent(value, &arena, &extent, error) && move(context, &extent, &arena, error) &&
         json_put(value, "path", json_bytes(text_of(extent.path)), error) &&
         json_put(value, "offset", json_integer((json_int_t)extent.offset), error);
}

bool job_move_extents(const json_t *document, ExtentMove *move, void *context, Error *error) {
  JSON_EACH(analysis, json_object_get(document, "analyses")) {
    const char *name = NULL;
    json_t *values = NULL;
    json_object_foreach(json_object_get(analysis, "arguments"), name, values) {
      JSON_EACH(value, values) {
        if (json_is_object(value) && !move_extent(value, move, context, error))
          return FAIL_WITHIN(error, "%s", name);
      }
    }
  }
  return true;
}

json_t *check_task(const json_t *task, Arena *arena, Error *error) {
  Job job;
  if (!job_read(json_object_get(task, "job"), arena, &job, error) ||
      !job_prepare(&job, arena, error))
    return NULL;
  return json_build(error, "{}");
}
