#include "daemon/jobs/messages.h"

#include "daemon/jobs/catalogue.h"
#include "daemon/store/cache.h"
#include "daemon/store/files.h"

#include <inttypes.h>

// These give NULL when out of memory, which json_pack passes on.
static json_t *path_value(JobId id, StoreFolder folder, const char *suffix) {
  SCOPED(arena_free) Arena arena = {0};
  Error error;
  const char *base = store_path(id, folder, &arena, &error);
  const char *path = base ? arena_printf(&arena, &error, "%s%s", base, suffix) : NULL;
  return path ? json_bytes(text_of(path)) : NULL;
}

static json_t *shard_path_value(JobId id, const JobPlan *plan, size_t shard, bool name_only) {
  SCOPED(arena_free) Arena arena = {0};
  Error error;
  const char *path = shard_path(id, plan, shard, &arena, &error);
  return path ? json_bytes(name_only ? text_basename(text_of(path)) : text_of(path)) : NULL;
}

const char *shard_path(JobId id, const JobPlan *plan, size_t shard, Arena *arena, Error *error) {
  const char *work = store_path(id, FOLDER_WORK, arena, error);
  return work ? arena_printf(arena, error, "%s/%zu-%s-%" PRIx64, work, shard,
                             plan->shards[shard].hash, catalogue_fingerprint())
              : NULL;
}

// Stored extents of uploaded bytes have no path, so that the state directory can be moved.
static bool locate_extents(json_t *values, JobId id, StoreFolder folder, Error *error) {
  JSON_EACH(value, values) {
    if (json_is_object(value) && !json_object_get(value, "path") &&
        !json_put(value, "path", path_value(id, folder, ""), error))
      return false;
  }
  return true;
}

// A copy of one member of the stored request, which the caller may change. NULL on failure.
static json_t *copy_of_member(const JobRequest *request, const char *key, Error *error) {
  SCOPED(json_release) json_t *document = job_request_to_json(request, error);
  return json_deep_copy(json_object_get(document, key));
}

// Takes over `members`, and adds what every task of a job starts with.
static json_t *job_message(const char *task, const JobRecord *job, json_t *members, Error *error) {
  SCOPED(json_release) json_t *message = members;
  json_t *analyses = copy_of_member(job->request, "analyses", error);
  if (!json_put(message, "job",
                json_pack("{s:o, s:b}", "analyses", analyses, "verify", job->request->verify),
                error) ||
      !json_put(message, "task", json_string(task), error))
    return NULL;
  JSON_EACH(analysis, analyses) {
    const char *name = NULL;
    json_t *values = NULL;
    json_object_foreach(json_object_get(analysis, "arguments"), name, values) {
      if (!locate_extents(values, job->id, FOLDER_PARAMETERS, error))
        return NULL;
    }
  }
  return json_incref(message);
}

json_t *message_check(const JobRecord *job, Error *error) {
  return job_message("check", job, json_object(), error);
}

static bool add_source(json_t *description, const JobRecord *job, Error *error) {
  json_t *source = copy_of_member(job->request, "source", error);
  return json_put(description, "source", source, error) &&
         locate_extents(json_object_get(source, "uploads"), job->id, FOLDER_INPUTS, error) &&
         (json_object_update(description, job->request->filters) == 0 || FAIL_MEMORY(error));
}

bool message_add_roots(json_t *message, const Options *options, Error *error) {
  SCOPED(json_release) json_t *roots = json_array();
  for (size_t i = 0; i < options->corpus_roots.count; i++)
    if (!json_push(roots, json_bytes(text_of(options->corpus_roots.items[i])), error))
      return false;
  return json_put(message, "corpus_roots", json_incref(roots), error);
}

// For the tasks that walk a job's inputs. It takes over `own_members`.
static json_t *listing_message(const char *task, const JobRecord *job, const Options *options,
                               json_t *own_members, Error *error) {
  SCOPED(json_release) json_t *own = own_members;
  json_t *limits =
      json_pack("{s:I, s:I, s:I, s:I}", "free_disk", (json_int_t)options->min_free_disk,
                "unpacked_bytes", (json_int_t)options->max_unpacked, "members",
                (json_int_t)options->max_members, "nesting", (json_int_t)options->max_nesting);
  if (!json_put(own, "limits", limits, error) || !message_add_roots(own, options, error))
    return NULL;
  SCOPED(json_release) json_t *message = job_message(task, job, json_incref(own), error);
  return message && add_source(json_object_get(message, "job"), job, error) ? json_incref(message)
                                                                            : NULL;
}

json_t *message_plan(const JobRecord *job, uint64_t workers, const Options *options, Error *error) {
  json_t *members =
      json_pack("{s:o, s:o, s:I, s:b}", "spool", path_value(job->id, FOLDER_WORK, "/unpacked"),
                "output", path_value(job->id, FOLDER_WORK, "/plan"), "workers", (json_int_t)workers,
                "for_runners", options->nats != NULL);
  return listing_message("plan", job, options, members, error);
}

void job_plan_free(JobPlan *plan) {
  arena_free(&plan->arena);
  *plan = (JobPlan){0};
}

// The hash becomes part of a path and the number an index, so neither is taken on trust.
static bool read_shard(JobPlan *plan, size_t number, const json_t *entry, const json_t *start,
                       Error *error) {
  PlannedShard *shard = &plan->shards[number];
  plan->order[number] = (size_t)json_integer_value(start);
  return json_read(entry, error, "[I, I, s]", &shard->offset, &shard->size, &shard->hash) &&
         ((json_is_integer(start) && plan->order[number] < plan->shard_count &&
           shard->hash[strspn(shard->hash, "0123456789abcdef")] == '\0') ||
          FAIL(error, ERROR_INTERNAL, "shard %zu has a bad hash or place in the order", number));
}

bool job_plan_parse(json_t *reply, JobPlan *plan, Error *error) {
  json_t *shards = NULL;
  json_t *order = NULL;
  if (!reply || !json_adopt(&plan->arena, reply, error))
    return false;
  if (!json_read(reply, error, "{s:I, s:I, s:I, s:I, s:o, s:o, s:o, s:o, s:I, s:o}", "inputs",
                 &plan->inputs, "skipped", &plan->skipped, "cost", &plan->cost, "newest_change",
                 &plan->newest_change, "own_project", &plan->own_project, "warnings",
                 &plan->warnings, "shards", &shards, "order", &order, "table_size",
                 &plan->table_size, "refusal", &plan->refusal))
    return FAIL_WITHIN(error, "the plan");
  plan->shard_count = json_array_size(shards);
  if (!(plan->shards = ARENA_NEW(&plan->arena, PlannedShard, plan->shard_count, error)) ||
      !(plan->order = ARENA_NEW(&plan->arena, size_t, plan->shard_count, error)))
    return false;
  JSON_EACH(entry, shards) {
    if (!read_shard(plan, entry_index, entry, json_array_get(order, entry_index), error))
      return FAIL_WITHIN(error, "the plan");
  }
  return true;
}

static json_t *result_extent(JobId job, const JobResult *result) {
  return result
             ? json_pack("{s:o, s:I, s:I}", "path", path_value(job, FOLDER_RESULTS, ""), "offset",
                         (json_int_t)result->table.offset, "size", (json_int_t)result->table.size)
             : json_null();
}

json_t *message_sources(const JobRecord *job, SourceTables tables, const Options *options,
                        const char *spool, Error *error) {
  json_t *members = json_pack("{s:o}", "spool", json_bytes(text_of(spool)));
  for (size_t i = 0; i < tables.count; i++)
    if (json_object_set_new(members, tables.items[i]->type,
                            result_extent(job->id, tables.items[i])) != 0)
      json_release(&members);
  JobRequest again = *job->request;
  again.source = record_source_again(job);
  return listing_message("sources", &(JobRecord){job->id, .request = &again}, options, members,
                         error);
}

static json_t *shard_extent(JobId id, const JobPlan *plan, size_t shard) {
  return json_pack("{s:o, s:I, s:I}", "path", path_value(id, FOLDER_WORK, "/plan"), "offset",
                   (json_int_t)plan->shards[shard].offset, "size",
                   (json_int_t)plan->shards[shard].size);
}

static json_t *cache_value(const JobRecord *job, const Options *options) {
  return cache_serves(job, options) ? json_bytes(text_of(store_cache_directory())) : json_null();
}

// It takes over `value`, for the one member in which the forms of the task differ.
static json_t *map_message(const JobRecord *job, const JobPlan *plan, size_t shard, const char *key,
                           json_t *value, Error *error) {
  json_t *members =
      json_pack("{s:o, s:o, s:{s:i, s:i}, s:[], s:o}", "plan", shard_extent(job->id, plan, shard),
                "output", shard_path_value(job->id, plan, shard, false), "resume", "units", 0,
                "bytes", 0, "fatal", key, value);
  return job_message("map", job, members, error);
}

json_t *message_map(const JobRecord *job, const JobPlan *plan, size_t shard, const Options *options,
                    Error *error) {
  SCOPED(json_release)
  json_t *message = map_message(job, plan, shard, "cache", cache_value(job, options), error);
  return message && json_put(message, "coordinator_cache",
                             json_boolean(cache_serves_coordinator(job, options)), error)
             ? json_incref(message)
             : NULL;
}

json_t *message_map_give_up(const JobRecord *job, const JobPlan *plan, size_t shard,
                            const Error *cause, Error *error) {
  return map_message(job, plan, shard, "give_up", json_of_error(cause), error);
}

json_t *message_pack(const JobRecord *job, const JobPlan *plan, size_t shard, const char *output,
                     const Options *options, Error *error) {
  json_t *members = json_pack("{s:o, s:o, s:o, s:o}", "plan", shard_extent(job->id, plan, shard),
                              "parameters", path_value(job->id, FOLDER_PARAMETERS, ""), "output",
                              json_bytes(text_of(output)), "cache", cache_value(job, options));
  return job_message("pack", job, members, error);
}

json_t *message_map_packed(const JobRecord *job, const Options *options, Error *error) {
  return json_build(error, "{s:s, s:{s:i, s:i}, s:[], s:b, s:b}", "task", "map", "resume", "units",
                    0, "bytes", 0, "fatal", "cache", cache_serves(job, options),
                    "coordinator_cache", cache_serves_coordinator(job, options));
}

json_t *message_remember(const JobRecord *job, const JobPlan *plan, size_t shard, Error *error) {
  return json_build(error, "{s:s, s:o, s:o}", "task", "remember", "shard",
                    shard_path_value(job->id, plan, shard, false), "cache",
                    json_bytes(text_of(store_cache_directory())));
}

json_t *message_finish(const JobRecord *job, const JobPlan *plan, Error *error) {
  SCOPED(json_release) json_t *shards = json_array();
  for (size_t i = 0; i < plan->shard_count; i++)
    if (!json_push(shards, shard_path_value(job->id, plan, i, true), error))
      return NULL;
  json_t *members =
      json_pack("{s:o, s:O, s:O, s:o, s:[], s:O, s:{s:o, s:i, s:I}}", "directory",
                path_value(job->id, FOLDER_WORK, ""), "shards", shards, "warnings", plan->warnings,
                "output", path_value(job->id, FOLDER_RESULTS, ""), "fatal", "refusal",
                plan->refusal, "input_table", "path", path_value(job->id, FOLDER_WORK, "/plan"),
                "offset", 0, "size", (json_int_t)plan->table_size);
  return job_message("finish", job, members, error);
}

json_t *message_rules(json_t *rules, Error *error) {
  return json_build(error, "{s:s, s:O?}", "task", "rules", "rules", rules);
}

// The judge may look among the job's inputs for source files, as the sources task does.
static json_t *side_value(const JobRecord *job, const Options *options, Arena *arena,
                          Error *error) {
  const char *spool = store_temporary_path(arena, error);
  json_t *inputs = spool ? message_sources(job, (SourceTables){0}, options, spool, error) : NULL;
  return json_pack("{s:O, s:o, s:o}", "outcome", job->outcome->document, "path",
                   path_value(job->id, FOLDER_RESULTS, ""), "inputs", inputs);
}

json_t *message_judge(json_t *rules, const JobRecord *base, const JobRecord *head,
                      const Options *options, Arena *arena, Error *error) {
  return json_build(error, "{s:s, s:O?, s:o, s:o}", "task", "judge", "rules", rules, "base",
                    side_value(base, options, arena, error), "head",
                    side_value(head, options, arena, error));
}
