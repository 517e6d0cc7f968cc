#include "analysis/gate/judge.h"

#include "analysis/gate/check.h"
#include "analysis/gate/needs.h"

static bool (*const checks[RULE_KIND_COUNT])(Check *check, Error *error) = {
    [RULE_LOST_VECTORIZATION] = check_lost_vectorization,
    [RULE_STACK_GROWTH] = check_stack_growth,
    [RULE_LOST_INLINING] = check_lost_inlining,
    [RULE_INSTRUCTION_GROWTH] = check_instruction_growth,
    [RULE_NARROWER_VECTORS] = check_narrower_vectors,
    [RULE_LOST_IDIOM] = check_lost_idiom,
    [RULE_GPU_RESOURCES] = check_gpu_resources,
    [RULE_MUST_VECTORIZE] = check_must_vectorize,
    [RULE_STACK_LIMIT] = check_stack_limit,
    [RULE_COLUMN_GROWTH] = check_column_growth,
    [RULE_WORK_GROWTH] = check_work_growth,
};

static const char *const side_names[SIDE_COUNT] = {"base", "head"};

static void report_failure(Verdict *verdict, Side side, const json_t *failure, bool of_witness) {
  Error cause;
  json_to_error(failure, &cause);
  bool lacks_input = cause.code == ERROR_NO_USABLE_INPUT || cause.code == ERROR_WRONG_KIND;
  if (lacks_input && of_witness)
    verdict_problem(verdict, NULL,
                    "the %s has no optimization remarks and no objects. Send its objects, and the "
                    "files that clang writes with "
                    "-fsave-optimization-record, or rustc with -Cremark=all -Zremark-dir=DIR",
                    side_names[side]);
  else
    verdict_problem(verdict, NULL, "the %s cannot be analyzed: %s%s", side_names[side],
                    cause.message,
                    lacks_input ? ". clang writes bitcode with -emit-llvm or -fembed-bitcode, and "
                                  "remarks with -fsave-optimization-record"
                                : "");
}

static void report_fault(Verdict *verdict, Side side, const json_t *fault) {
  Error cause;
  json_to_error(fault, &cause);
  const char *what = "is damaged, so build it again";
  if (cause.code == ERROR_TIME_LIMIT || cause.code == ERROR_MEMORY_LIMIT ||
      cause.code == ERROR_UNPACK_LIMIT)
    what = "met a limit of the daemon, so raise that";
  else if (cause.code == ERROR_CRASHED || cause.code == ERROR_UNSUPPORTED_VERSION ||
           cause.code == ERROR_UNKNOWN_TARGET || cause.code == ERROR_MISSING_INPUT)
    what = "could not be read";
  const char *project = json_string_at(fault, "project");
  verdict_problem(verdict, NULL, "an input of the %s %s: %s%s%s: %s", side_names[side], what,
                  project, *project ? "/" : "", json_string_at(fault, "module"), cause.message);
}

static void report_result(Verdict *verdict, Side side, const JobOutcome *outcome, const char *type,
                          bool of_witness) {
  const JobResult *result = job_outcome_result(outcome, text_of(type));
  const json_t *failure = result ? result->error : outcome->error;
  const json_t *faults = result ? result->failures : NULL;
  JSON_EACH(fault, faults) {
    report_fault(verdict, side, fault);
  }
  if (json_array_size(faults) > 0)
    return;
  // A build may lack either witness, and the rules say what that means.
  if (result && failure && of_witness &&
      error_code_named(json_string_at(failure, "code")) == ERROR_NO_USABLE_INPUT)
    return;
  if (failure)
    report_failure(verdict, side, failure, of_witness);
  else if (!result || result->state != RESULT_SUCCEEDED)
    verdict_problem(verdict, NULL, "the %s has no whole result of %s; see its job's errors",
                    side_names[side], type);
}

static void report_results(Verdict *verdict, Side side, const JobOutcome *outcome) {
  for (size_t i = 0; i < REMARK_TABLE_COUNT && rules_need_witnesses(verdict->rules); i++)
    report_result(verdict, side, outcome, remark_table_types[i], true);
  if (rules_need_witnesses(verdict->rules))
    report_result(verdict, side, outcome, CODE_TABLE_TYPE, true);
  if (rules_need_kernels(verdict->rules))
    report_result(verdict, side, outcome, GPU_TABLE_TYPE, true);
  if (rules_need_work(verdict->rules))
    report_result(verdict, side, outcome, WORK_TABLE_TYPE, true);
  for (size_t i = 0; i < verdict->rules.count; i++) {
    const Rule *rule = &verdict->rules.items[i];
    if (rule->type && rule->level != LEVEL_OFF)
      report_result(verdict, side, outcome, rule->type, false);
  }
}

// With no rule at level fail the gate only advises, and any rule will do.
static void require_a_judged_rule(Verdict *verdict) {
  bool has_level[LEVEL_OFF + 1] = {0};
  bool judged[LEVEL_OFF + 1] = {0};
  for (size_t i = 0; i < verdict->rules.count; i++) {
    // A rule that came with a later release must not turn an earlier one's advice into a problem.
    bool is_absent =
        verdict->rules.items[i].kind == RULE_WORK_GROWTH && verdict->outcomes[i] == RULE_LEFT_OUT;
    has_level[verdict->rules.items[i].level] |= !is_absent;
    judged[verdict->rules.items[i].level] |= verdict->outcomes[i] == RULE_JUDGED;
  }
  Level needed = has_level[LEVEL_FAIL] ? LEVEL_FAIL : LEVEL_WARN;
  if (!judged[needed] && verdict->problems.count == 0)
    verdict_problem(verdict, NULL,
                    "no rule at level %s can be judged, since the builds lack what the rules look "
                    "at. Send the objects of both builds, or their remarks: %s",
                    level_name(needed), evidence_advice(HAS_LOOPS));
}

static bool run_check(Check started, RuleOutcome *outcome, Error *error) {
  SCOPED(scope_free) Check check = started;
  if (!scope_start(&check, error) || !checks[check.rule->kind](&check, error))
    return false;
  *outcome = check.outcome;
  return buffer_check(&check.names, error);
}

static bool has_only_profiles(const BuildResults sides[SIDE_COUNT], const Witnesses *witnesses) {
  for (Side side = 0; side < SIDE_COUNT; side++) {
    const JobResult *work = job_outcome_result(sides[side].outcome, TEXT(WORK_TABLE_TYPE));
    if (!work || work->error || work->table.rows == 0 ||
        witnesses->remarks.of[side].modules.count || witnesses->code.of[side].modules.count)
      return false;
  }
  return true;
}

json_t *judge_builds(Rules rules, const BuildResults sides[SIDE_COUNT], Error *error) {
  SCOPED(witnesses_free) Witnesses witnesses = {0};
  SCOPED(verdict_free) Verdict verdict = {.rules = rules};
  bool has_witnesses = rules_need_witnesses(rules);
  if (!(verdict.outcomes = ARENA_NEW(&verdict.arena, RuleOutcome, rules.count, error)) ||
      (has_witnesses && !witnesses_load(sides, &witnesses, error)))
    return NULL;
  for (Side side = 0; side < SIDE_COUNT; side++)
    report_results(&verdict, side, sides[side].outcome);
  bool only_profiles = rules_need_work(rules) && has_only_profiles(sides, &witnesses);
  coverage_report(&verdict, has_witnesses && !only_profiles ? &witnesses : NULL, sides);
  for (size_t i = 0; i < rules.count; i++) {
    Check check = {
        .rule = &rules.items[i], .sides = sides, .witnesses = &witnesses, .verdict = &verdict};
    if (only_profiles && !check.rule->label && rule_needs_witnesses(check.rule))
      verdict.outcomes[i] = RULE_LEFT_OUT;
    else if (check.rule->level != LEVEL_OFF && !run_check(check, &verdict.outcomes[i], error))
      return NULL;
  }
  require_a_judged_rule(&verdict);
  return verdict_document(&verdict, error);
}
