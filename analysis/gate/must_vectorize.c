// A loop is not vectorized, whatever it was before.
#include "analysis/gate/check.h"

#include <inttypes.h>

static void judge_remarks(Check *check, const SourceLoop *loop) {
  const Witnesses *witnesses = check->witnesses;
  const Function *function = builds_function(&witnesses->remarks, SIDE_HEAD, loop->function);
  if (!scope_covers(check, SIDE_HEAD, loop->location) || loop->scalar == 0 ||
      (twin_loop(&witnesses->code, SIDE_HEAD, function, loop, true) &&
       !twin_loop(&witnesses->code, SIDE_HEAD, function, loop, false)))
    return;
  Finding finding = {check->rule, location_of_loop(loop), (double)loop->scalar,
                     .reason = loop->reasons};
  if (loop->vectorized)
    verdict_find(check->verdict, finding,
                 "the loop must be vectorized, and only %" PRId64 " of its %" PRId64 " copies are",
                 loop->vectorized, loop->vectorized + loop->scalar);
  else
    verdict_find(check->verdict, finding, "the loop must be vectorized, and is not");
}

// Without lines, a scalar loop beside a vector loop may be its remainder.
static void judge_code(Check *check, const SourceLoop *loop) {
  const Function *function = builds_function(&check->witnesses->code, SIDE_HEAD, loop->function);
  if (!function->is_copy && !(function->twin && (function->twin->evidence & HAS_LOOPS)) &&
      scope_covers(check, SIDE_HEAD, loop->location) && loop->scalar &&
      (loop->location.line || function->vectorized == 0))
    verdict_find(check->verdict, (Finding){check->rule, loop->location, .weight = 1},
                 "the loop must be vectorized, and is not");
}

bool check_must_vectorize(Check *check, UNUSED Error *error) {
  const Build *remarks = &check->witnesses->remarks.of[SIDE_HEAD];
  const Build *code = &check->witnesses->code.of[SIDE_HEAD];
  check_set_judged(check, evidence_require(check, HAS_LOOPS));
  if (check->outcome != RULE_JUDGED)
    verdict_problem(check->verdict, check->rule, "the head has no vectorizer remarks: %s",
                    evidence_advice(HAS_LOOPS));
  for (size_t i = 0; i < remarks->loops.count; i++)
    judge_remarks(check, &remarks->loops.items[i]);
  for (size_t i = 0; i < code->loops.count; i++)
    judge_code(check, &code->loops.items[i]);
  scope_report(check, "loop");
  return true;
}
