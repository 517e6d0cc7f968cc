// The gate's tasks: what a rules document needs, and its verdict on two builds.
#include "analysis/gate/judge.h"
#include "analysis/gate/needs.h"
#include "analysis/worker/fields.h"
#include "analysis/worker/step.h"
#include "analysis/worker/tasks.h"

static bool read_rules(const json_t *task, Arena *arena, Rules *rules, Error *error) {
  Text document;
  if (!field_given(task, "rules"))
    return rules_parse(NULL, arena, rules, error);
  return json_to_bytes(json_object_get(task, "rules"), arena, &document, error) &&
         rules_parse(&document, arena, rules, error);
}

json_t *rules_task(const json_t *task, Arena *arena, Error *error) {
  Rules rules;
  json_t *needs = read_rules(task, arena, &rules, error) ? rules_needs(rules, error) : NULL;
  return needs ? json_build(error, "{s:o}", "needs", needs) : NULL;
}

typedef struct {
  Rules rules;
  BuildResults sides[SIDE_COUNT];
  json_t *verdict;
} Judging;

static bool judge(void *context, Error *error) {
  Judging *judging = context;
  judging->verdict = judge_builds(judging->rules, judging->sides, error);
  return judging->verdict != NULL;
}

static bool read_side(const json_t *side, Arena *arena, JobOutcome **outcome, BuildResults *results,
                      Error *error) {
  json_t *document = NULL;
  results->read_sources = sources_read;
  return json_read((json_t *)side, error, "{s:o, s:o}", "outcome", &document, "inputs",
                   &results->inputs) &&
         (results->outcome = *outcome = job_outcome_parse(json_incref(document), error)) &&
         field_string(side, "path", arena, &results->path, error);
}

json_t *judge_task(const json_t *task, Arena *arena, Error *error) {
  Judging judging = {0};
  SCOPED(job_outcome_release) JobOutcome *base = NULL;
  SCOPED(job_outcome_release) JobOutcome *head = NULL;
  return read_side(json_object_get(task, "base"), arena, &base, &judging.sides[SIDE_BASE], error) &&
                 read_side(json_object_get(task, "head"), arena, &head, &judging.sides[SIDE_HEAD],
                           error) &&
                 read_rules(task, arena, &judging.rules, error) &&
                 step_run(step_id(0, TEXT("judge")), "judging the builds", judge, &judging, error)
             ? judging.verdict
             : NULL;
}
