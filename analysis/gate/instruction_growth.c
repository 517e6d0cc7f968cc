// A function has more machine instructions.
#include "analysis/gate/check.h"

#include <inttypes.h>

static void compare(Check *check, const Function *base, const Function *head) {
  double growth = (double)head->instructions - (double)base->instructions;
  if (rule_is_exceeded(check->rule, (double)base->instructions, (double)head->instructions) &&
      scope_covers(check, SIDE_HEAD, head->place))
    verdict_find(check->verdict, (Finding){check->rule, head->place, .weight = growth},
                 "the code grew from %" PRId64 " to %" PRId64 " instructions", base->instructions,
                 head->instructions);
}

bool check_instruction_growth(Check *check, UNUSED Error *error) {
  check_function_pairs(check, HAS_INSTRUCTIONS, compare);
  return true;
}
