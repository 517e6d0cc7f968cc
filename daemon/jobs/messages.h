// The tasks that a stored job sends to workers. docs/worker-protocol.md describes them.
#pragma once

#include "daemon/options.h"
#include "daemon/store/files.h"
#include "daemon/store/record.h"

typedef struct {
  uint64_t offset; // Where the plan's file lists the shard's inputs.
  uint64_t size;
  const char *hash; // Of that list, in hexadecimal.
} PlannedShard;

typedef struct {
  uint64_t inputs;
  uint64_t skipped;
  uint64_t cost; // Roughly the nanoseconds that mapping will take.
  int64_t newest_change;
  json_t *own_project;
  json_t *warnings;
  json_t *refusal;     // JSON's null, or why the job has nothing to read.
  uint64_t table_size; // Of the table of inputs, which the plan's file starts with.
  PlannedShard *shards;
  size_t *order; // The shards' numbers, in the order in which they should start.
  size_t shard_count;
  Arena arena;
} JobPlan;

MUST_CHECK json_t *message_check(const JobRecord *job, Error *error);
MUST_CHECK json_t *message_plan(const JobRecord *job, uint64_t workers, const Options *options,
                                Error *error);
// Reads the reply to message_plan, and takes it over. It may be the NULL of a failure.
MUST_CHECK bool job_plan_parse(json_t *reply, JobPlan *plan, Error *error);
void job_plan_free(JobPlan *plan);
MUST_CHECK json_t *message_map(const JobRecord *job, const JobPlan *plan, size_t shard,
                               const Options *options, Error *error);
// The same, but it loads nothing, and every input of the shard fails with `cause`.
MUST_CHECK json_t *message_map_give_up(const JobRecord *job, const JobPlan *plan, size_t shard,
                                       const Error *cause, Error *error);
// The worker writes the packed shard to `output`, which must be in the job's FOLDER_WORK.
MUST_CHECK json_t *message_pack(const JobRecord *job, const JobPlan *plan, size_t shard,
                                const char *output, const Options *options, Error *error);
// The task for a runner, which adds "packed_shard", "corpus_roots" and "output". "cache" is a
// boolean, which the runner replaces with its folder or null.
MUST_CHECK json_t *message_map_packed(const JobRecord *job, const Options *options, Error *error);
// Sets "corpus_roots" to this machine's.
MUST_CHECK bool message_add_roots(json_t *message, const Options *options, Error *error);
MUST_CHECK json_t *message_remember(const JobRecord *job, const JobPlan *plan, size_t shard,
                                    Error *error);
MUST_CHECK json_t *message_finish(const JobRecord *job, const JobPlan *plan, Error *error);

// The results that mark sources.
typedef ARRAY(const JobResult *) SourceTables;

// The worker unpacks into the file `spool`. The caller adds "output".
MUST_CHECK json_t *message_sources(const JobRecord *job, SourceTables tables,
                                   const Options *options, const char *spool, Error *error);
// `rules` is the document as escaped bytes, or NULL for the default rules.
MUST_CHECK json_t *message_rules(json_t *rules, Error *error);
// The arena removes the files that the task unpacks.
MUST_CHECK json_t *message_judge(json_t *rules, const JobRecord *base, const JobRecord *head,
                                 const Options *options, Arena *arena, Error *error);

// Where a shard's rows go. The name depends on the shard's inputs and on the worker's analyses, so
// after a restart a whole file of this name is as good as a new one.
MUST_CHECK const char *shard_path(JobId id, const JobPlan *plan, size_t shard, Arena *arena,
                                  Error *error);
