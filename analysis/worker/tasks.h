// The tasks of docs/worker-protocol.md. Each returns its reply; the arena lasts until that is sent.
#pragma once

#include "analysis/gate/table.h"

MUST_CHECK json_t *describe_task(const json_t *task, Arena *arena, Error *error);
MUST_CHECK json_t *check_task(const json_t *task, Arena *arena, Error *error);
MUST_CHECK json_t *plan_task(const json_t *task, Arena *arena, Error *error);
MUST_CHECK json_t *pack_task(const json_t *task, Arena *arena, Error *error);
MUST_CHECK json_t *map_task(const json_t *task, Arena *arena, Error *error);
MUST_CHECK json_t *remember_task(const json_t *task, Arena *arena, Error *error);
MUST_CHECK json_t *finish_task(const json_t *task, Arena *arena, Error *error);
MUST_CHECK json_t *compare_task(const json_t *task, Arena *arena, Error *error);
MUST_CHECK json_t *query_task(const json_t *task, Arena *arena, Error *error);
MUST_CHECK json_t *statement_task(const json_t *task, Arena *arena, Error *error);
MUST_CHECK json_t *trend_task(const json_t *task, Arena *arena, Error *error);
MUST_CHECK json_t *rules_task(const json_t *task, Arena *arena, Error *error);
MUST_CHECK json_t *judge_task(const json_t *task, Arena *arena, Error *error);
MUST_CHECK json_t *sources_task(const json_t *task, Arena *arena, Error *error);

// The sources task's way of finding files, for the judge. It is a BuildResults.read_sources.
MUST_CHECK bool sources_read(const json_t *inputs, SourceFile *files, size_t count, Arena *arena,
                             Error *error);
