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
  const json_t *sides[SIDE_COUNT];
  json_t *verdict;
} Trial;

static bool judge(void *context, Error *error) {
  Trial *trial = context;
  trial->verdict = judge_builds(trial->rules, trial->sides, error);
  return trial->verdict != NULL;
}

json_t *judge_task(const json_t *task, Arena *arena, Error *error) {
  Trial trial = {.sides = {json_object_get(task, "base"), json_object_get(task, "head")}};
  return read_rules(task, arena, &trial.rules, error) &&
                 step_run(step_id(0, TEXT("judge")), "judging the builds", judge, &trial, error)
             ? trial.verdict
             : NULL;
}
