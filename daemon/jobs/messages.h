// The tasks that a stored job sends to workers. docs/worker-protocol.md describes them.
#pragma once

#include "analysis/table/row_file.h"
#include "daemon/jobs/comparison.h"
#include "daemon/options.h"
#include "daemon/store/files.h"
#include "daemon/store/record.h"

MUST_CHECK json_t *message_check(const JobRecord *job, Error *error);
MUST_CHECK json_t *message_plan(const JobRecord *job, uint64_t workers, const Options *options,
                                Error *error);
// `plan` is the reply to message_plan.
MUST_CHECK json_t *message_map(const JobRecord *job, const json_t *plan, size_t shard,
                               const Options *options, Error *error);
// The same, but it loads nothing, and every input of the shard fails with `cause`.
MUST_CHECK json_t *message_map_give_up(const JobRecord *job, const json_t *plan, size_t shard,
                                       const Error *cause, Error *error);
// The worker writes the packed shard to `output`, which must be in the job's FOLDER_WORK.
MUST_CHECK json_t *message_pack(const JobRecord *job, const json_t *plan, size_t shard,
                                const char *output, const Options *options, Error *error);
// The task for a runner, which adds "packed_shard", "corpus_roots" and "output". "cache" is a
// boolean, which the runner replaces with its folder or null.
MUST_CHECK json_t *message_map_packed(const JobRecord *job, const Options *options, Error *error);
// Sets "corpus_roots" to this machine's.
MUST_CHECK bool message_add_roots(json_t *message, const Options *options, Error *error);
MUST_CHECK json_t *message_remember(const JobRecord *job, const json_t *plan, size_t shard,
                                    Error *error);
MUST_CHECK json_t *message_finish(const JobRecord *job, const json_t *plan, Error *error);
// For these two, the worker writes the file that is FOLDER_WORK of `output`.
MUST_CHECK json_t *message_demangle(JobId job, StoreFolder folder, Section table, JobId output,
                                    Error *error);
MUST_CHECK json_t *message_compare(const ComparisonOrder *order, JobId output, Error *error);

// `tables` has the outcome's entry for each result that marks sources, by its analysis's name.
// The worker writes the files that are FOLDER_WORK of `spool` and `output`.
MUST_CHECK json_t *message_sources(const JobRecord *job, json_t *tables, const Options *options,
                                   JobId spool, JobId output, Error *error);
// `rules` has no data where the user gave none.
MUST_CHECK json_t *message_rules(Text rules, Error *error);
MUST_CHECK json_t *message_judge(Text rules, const JobRecord *base, const JobRecord *head,
                                 Error *error);

// Where a shard's rows go. The name depends on the shard's inputs and on the worker's analyses, so
// after a restart a whole file of this name is as good as a new one.
MUST_CHECK const char *shard_path(JobId id, const json_t *plan, size_t shard, Arena *arena,
                                  Error *error);
