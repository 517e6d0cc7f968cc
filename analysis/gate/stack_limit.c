// A function's stack frame is too large, whatever it was before.
#include "analysis/gate/check.h"

#include <inttypes.h>

// Gives the last module that has functions in scope and no frames, or NULL.
static const Module *limit_frames(Check *check, const Build *head, bool is_code) {
  const Module *unmeasured = NULL;
  for (size_t i = 0; i < head->functions.count; i++) {
    const Function *function = &head->functions.items[i];
    const Module *module = &head->modules.items[function->module];
    bool is_measured_elsewhere = function->twin && (function->twin->evidence & HAS_FRAME) &&
                                 (!is_code || !(function->evidence & HAS_FRAME));
    if (!(function->evidence & HAS_MACHINE_CODE) || function->is_copy || is_measured_elsewhere ||
        !scope_covers(check, SIDE_HEAD, function->location))
      continue;
    if (!(module->evidence & HAS_FRAME))
      unmeasured = module;
    if ((double)function->frame > check->rule->max_amount)
      verdict_find(check->verdict,
                   (Finding){check->rule, function->location, .weight = (double)function->frame},
                   "the stack frame is %" PRId64 " bytes, over the limit of %.15g", function->frame,
                   check->rule->max_amount);
  }
  return unmeasured;
}

bool check_stack_limit(Check *check, UNUSED Error *error) {
  check_set_judged(check, evidence_require(check, HAS_FRAME));
  const Module *in_code = limit_frames(check, &check->witnesses->code.of[SIDE_HEAD], true);
  const Module *unmeasured = limit_frames(check, &check->witnesses->remarks.of[SIDE_HEAD], false);
  unmeasured = unmeasured ? unmeasured : in_code;
  if (unmeasured)
    verdict_problem(check->verdict, check->rule, "%.*s has no stack frame remarks in the head: %s",
                    TEXT_ARGS(unmeasured->name), evidence_advice(HAS_FRAME));
  else if (check->outcome != RULE_JUDGED)
    verdict_problem(check->verdict, check->rule, "the head has no stack frame remarks: %s",
                    evidence_advice(HAS_FRAME));
  scope_report(check, "function");
  return true;
}
