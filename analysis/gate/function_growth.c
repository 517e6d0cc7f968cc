// A function's stack frame has grown, or it has more machine instructions.
#include "analysis/gate/check.h"

#include <inttypes.h>

typedef struct {
  Evidence evidence;
  int64_t (*of)(const Function *function);
  const char *subject;
  const char *unit;
} Figure;

static void compare(Check *check, const Figure *figure, const Function *base,
                    const Function *head) {
  int64_t before = figure->of(base);
  int64_t after = figure->of(head);
  bool grew = rule_is_exceeded(check->rule, (double)before, (double)after);
  if ((!grew && !rule_is_exceeded(check->rule, (double)after, (double)before)) ||
      !scope_covers(check, SIDE_HEAD, head->location))
    return;
  Finding finding = {check->rule, head->location, (double)imaxabs(after - before),
                     .kind = grew ? FINDING_SURE : FINDING_GAIN};
  if (!head->is_doubtful)
    verdict_find(check->verdict, finding, "the %s %s from %" PRId64 " to %" PRId64 " %s",
                 figure->subject, grew ? "grew" : "shrank", before, after, figure->unit);
  // A warning that a function which may be a new one is larger than another would only be noise.
  else if (grew && check->rule->level == LEVEL_FAIL)
    verdict_find(check->verdict,
                 (Finding){check->rule, head->location, finding.weight, .kind = FINDING_POSSIBLE},
                 "the %s grew from %" PRId64 " to %" PRId64 " %s, if this is the base's %s",
                 figure->subject, before, after, figure->unit,
                 verdict_readable(check->verdict, base->location.symbol).data);
}

static void compare_all(Check *check, const Figure *figure, const Builds *builds) {
  const Witnesses *witnesses = check->witnesses;
  for (size_t i = 0; i < builds->of[SIDE_HEAD].functions.count; i++) {
    const Function *head = builds_function(builds, SIDE_HEAD, i);
    const Function *base = judged_partner(builds, head, figure->evidence);
    if (!base || (builds == &witnesses->remarks &&
                  is_seen_in_code(witnesses, SIDE_HEAD, head, figure->evidence)))
      continue;
    check->outcome = RULE_JUDGED;
    compare(check, figure, base, head);
  }
}

static void check_growth(Check *check, const Figure *figure) {
  evidence_compare(check, figure->evidence);
  compare_all(check, figure, &check->witnesses->code);
  compare_all(check, figure, &check->witnesses->remarks);
  scope_offer_head(check);
  scope_report(check, "function");
}

static int64_t frame_of(const Function *function) {
  return function->frame;
}

bool check_stack_growth(Check *check, UNUSED Error *error) {
  check_growth(check, &(Figure){HAS_FRAME, frame_of, "stack frame", "bytes"});
  return true;
}

static int64_t instructions_of(const Function *function) {
  return function->instructions;
}

bool check_instruction_growth(Check *check, UNUSED Error *error) {
  check_growth(check, &(Figure){HAS_INSTRUCTIONS, instructions_of, "code", "instructions"});
  return true;
}
