// A function's stack frame is too large, whatever it was before.
#include "analysis/gate/check.h"

#include <inttypes.h>

bool check_stack_limit(Check *check, UNUSED Error *error) {
  const Build *head = &check->builds->of[SIDE_HEAD];
  check->judged = evidence_require(check, HAS_FRAME);
  const Module *unmeasured = NULL;
  for (size_t i = 0; i < head->functions.count; i++) {
    const Function *function = &head->functions.items[i];
    const Module *module = &head->modules.items[function->module];
    if (!(function->evidence & HAS_MACHINE_CODE) ||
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
  if (unmeasured)
    verdict_problem(check->verdict, check->rule, "%.*s has no stack frame remarks in the head: %s",
                    TEXT_ARGS(unmeasured->name), evidence_advice(HAS_FRAME));
  else if (!check->judged)
    verdict_problem(check->verdict, check->rule, "the head has no stack frame remarks: %s",
                    evidence_advice(HAS_FRAME));
  scope_report(check, "function");
  return true;
}
