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
  if (rule_is_exceeded(check->rule, (double)before, (double)after) &&
      scope_covers(check, SIDE_HEAD, head->location))
    verdict_find(check->verdict,
                 (Finding){check->rule, head->location, .weight = (double)after - (double)before},
                 "the %s grew from %" PRId64 " to %" PRId64 " %s", figure->subject, before, after,
                 figure->unit);
}

static void check_growth(Check *check, const Figure *figure) {
  const Build *head = &check->builds->of[SIDE_HEAD];
  bool has_evidence = evidence_compare(check, figure->evidence);
  for (size_t i = 0; i < head->functions.count; i++) {
    const Function *base = builds_partner(check->builds, SIDE_HEAD, i);
    if (base && (base->evidence & head->functions.items[i].evidence & figure->evidence)) {
      check->judged = true;
      compare(check, figure, base, &head->functions.items[i]);
    }
  }
  if (has_evidence && !check->judged)
    verdict_problem(check->verdict, NULL,
                    "the builds have no function in common. Check that the baseline is of the same "
                    "project, and that files keep their names within the upload");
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
