// A function's stack frame has grown.
#include "analysis/gate/check.h"

#include <inttypes.h>

static void compare(Check *check, const Function *base, const Function *head) {
  double growth = (double)head->frame - (double)base->frame;
  if (rule_is_exceeded(check->rule, (double)base->frame, (double)head->frame) &&
      scope_covers(check, SIDE_HEAD, head->place))
    verdict_find(check->verdict, (Finding){check->rule, head->place, .weight = growth},
                 "the stack frame grew from %" PRId64 " to %" PRId64 " bytes", base->frame,
                 head->frame);
}

bool check_stack_growth(Check *check, UNUSED Error *error) {
  check_function_pairs(check, HAS_FRAME, compare);
  return true;
}
