// The analyses of a task's job, and their settings.
#pragma once

#include "analysis/base/json.h"
#include "analysis/input/listing.h"
#include "analysis/stats/registry.h"
#include "analysis/worker/cache.h"

typedef struct {
  const Analysis *analysis;
  const json_t *arguments;
  const char *activity; // "running NAME"
  bool is_optional;     // With no input of its kind, it gives an empty table and does not fail.
  // These two are set by job_prepare.
  const void *settings;
  Digest digest;
} JobAnalysis;

// An analysis's place in `analyses` is its number in the shards.
typedef struct {
  JobAnalysis *analyses;
  size_t count;
  InputKinds reads; // Of all the analyses.
  bool verify;
} Job;

// `document` is the "job" of a task or of a packed shard, and must outlive the job.
MUST_CHECK bool job_read(const json_t *document, Arena *arena, Job *job, Error *error);
// Whether an input of this kind goes through LLVM's reader, though a direct analysis reads it.
bool job_uses_llvm(const Job *job, InputKind kind);
// Reads the arguments, and runs each plan.prepare. The error starts with the analysis's name.
MUST_CHECK bool job_prepare(Job *job, Arena *arena, Error *error);
// Only sets the digests, which for a tokenizer is far less work.
MUST_CHECK bool job_digest(Job *job, Error *error);

// Lets `move` change each extent among the job's arguments, in the document itself.
typedef bool ExtentMove(void *context, Extent *extent, Arena *arena, Error *error);
MUST_CHECK bool job_move_extents(const json_t *document, ExtentMove *move, void *context,
                                 Error *error);
