// The rules that only machine code can judge: narrower vectors, and a memset that became a loop.
#include "analysis/gate/check.h"

#include <inttypes.h>

typedef void Judge(Check *check, const Function *base, const Function *head);

static void judge_all(Check *check, Judge *judge) {
  const Builds *code = &check->witnesses->code;
  if (!witnesses_compare_code(check->witnesses, HAS_LOOPS)) {
    check->outcome = check->rule->label ? RULE_NOT_JUDGED : RULE_LEFT_OUT;
    if (check->rule->label)
      verdict_problem(check->verdict, check->rule,
                      "%s: it needs the objects of both builds, for x86-64 or AArch64",
                      check->rule->label);
    return;
  }
  check->outcome = RULE_JUDGED;
  for (size_t i = 0; i < code->of[SIDE_HEAD].functions.count; i++) {
    const Function *head = builds_function(code, SIDE_HEAD, i);
    const Function *base = judged_partner(code, head, HAS_LOOPS);
    if (base && !head->is_doubtful)
      judge(check, base, head);
  }
  scope_offer_head(check);
  scope_report(check, "function");
}

static bool report_width(Check *check, Location location, int64_t before, int64_t after) {
  if (before == after || !scope_covers(check, SIDE_HEAD, location))
    return false;
  verdict_find(check->verdict,
               (Finding){check->rule, location, (double)imaxabs(before - after),
                         .kind = after < before ? FINDING_SURE : FINDING_GAIN},
               "the vectors %s from %" PRId64 " to %" PRId64 " bits",
               after < before ? "narrowed" : "widened", before, after);
  return true;
}

static void judge_width(Check *check, const Function *base, const Function *head) {
  const Builds *code = &check->witnesses->code;
  bool is_reported = false;
  for (size_t i = head->first_loop;
       !head->has_unlocated_loops && i < head->first_loop + head->loop_count; i++) {
    size_t partner = code->loop_pairs.partner[SIDE_HEAD][i];
    const SourceLoop *after = builds_loop(code, SIDE_HEAD, i);
    const SourceLoop *before = partner == NO_PARTNER ? NULL : builds_loop(code, SIDE_BASE, partner);
    if (before && before->vectorized && after->vectorized && code->matches[i] != MATCH_DOUBTFUL)
      is_reported |= report_width(check, after->location, before->bits, after->bits);
  }
  // If the wide code was only deleted, there are fewer operations and not more.
  if (!is_reported && base->code.arithmetic && head->code.arithmetic &&
      head->vectorized >= base->vectorized &&
      (head->vectorized || head->code.bits > base->code.bits ||
       head->code.arithmetic > base->code.arithmetic))
    report_width(check, head->location, base->code.bits, head->code.bits);
}

bool check_narrower_vectors(Check *check, UNUSED Error *error) {
  judge_all(check, judge_width);
  return true;
}

static void judge_idioms(Check *check, const Function *base, const Function *head) {
  const Builds *code = &check->witnesses->code;
  int64_t lost = base->code.idiom_calls - head->code.idiom_calls;
  for (size_t i = head->first_loop;
       lost > 0 && head->loop_count > base->loop_count && i < head->first_loop + head->loop_count;
       i++) {
    const SourceLoop *loop = builds_loop(code, SIDE_HEAD, i);
    if (!loop->only_stores || code->loop_pairs.partner[SIDE_HEAD][i] != NO_PARTNER)
      continue;
    Location location = loop->location.line ? loop->location : head->location;
    const SourceLoop *remarked =
        twin_loop(&check->witnesses->remarks, SIDE_HEAD, head, loop, false);
    if (scope_covers(check, SIDE_HEAD, location))
      verdict_find(
          check->verdict,
          (Finding){check->rule, location, 1, .reason = remarked ? remarked->reasons : TEXT("")},
          "a call of %s became a loop", base->code.idiom.data);
    lost--;
  }
}

bool check_lost_idiom(Check *check, UNUSED Error *error) {
  judge_all(check, judge_idioms);
  return true;
}
