// Straight code that was packed is now scalar. No loop marks such code out, so a loss is told from
// a deletion by its cost: each packed operation that is lost comes back as several scalar ones.
#include "analysis/gate/check.h"

#include <inttypes.h>

// The SLP vectorizer takes and leaves a pair of operations on the slightest change, to no effect on
// speed. So only a loss of this many counts, or one of this share of a function.
enum { LEAST_LOSS = 4, LEAST_SHARE = 16, LEAST_SCALARS_FOR_EACH = 2, LEAST_VANISHED = 16 };

// How many of the function's loops have no partner.
static int64_t single_loops(const Builds *code, Side side, const Function *function,
                            bool are_vectorized) {
  int64_t count = 0;
  for (size_t i = function->first_loop; i < function->first_loop + function->loop_count; i++) {
    const SourceLoop *loop = builds_loop(code, side, i);
    count += code->loop_pairs.partner[side][i] == NO_PARTNER &&
             (are_vectorized ? loop->vectorized : loop->scalar);
  }
  return count;
}

void judge_straight_code(Check *check, const Function *base, const Function *head) {
  const Builds *code = &check->witnesses->code;
  bool lost_loop =
      single_loops(code, SIDE_BASE, base, true) > single_loops(code, SIDE_HEAD, head, true);
  int64_t lost = base->code.arithmetic - head->code.arithmetic;
  if (!lost_loop && base->code.straight - head->code.straight < lost)
    lost = base->code.straight - head->code.straight;
  int64_t scalars =
      (head->instructions - head->code.packed) - (base->instructions - base->code.packed);
  int64_t reals = head->code.scalar_reals - base->code.scalar_reals;
  bool is_unrolled = (reals > scalars ? reals : scalars) >= LEAST_SCALARS_FOR_EACH * lost;
  bool is_rolled = head->scalar > base->scalar && 2 * lost > base->code.straight;
  // Much straight code was packed, none is now, and the function is still there. Its callees may
  // have taken the code, as scalars.
  bool has_vanished = base->code.straight >= LEAST_VANISHED && head->code.arithmetic == 0 &&
                      4 * head->instructions >= base->instructions;
  bool is_large = lost >= LEAST_LOSS || lost * LEAST_SHARE >= base->instructions;
  if (lost <= 0 || !is_large || (!is_unrolled && !is_rolled && !has_vanished) ||
      head->code.bits > base->code.bits || !scope_covers(check, SIDE_HEAD, head->location))
    return;
  // It is sure only if most of the straight code is lost, and not much else came with the change.
  bool is_sure =
      !head->is_doubtful && !lost_loop &&
      (is_unrolled || (is_rolled && !single_loops(code, SIDE_BASE, base, false))) &&
      4 * lost >= 3 * base->code.straight &&
      (lost * LEAST_SHARE >= base->instructions || reals >= LEAST_SCALARS_FOR_EACH * lost);
  verdict_find(
      check->verdict,
      (Finding){check->rule, head->location, (double)lost,
                .kind = is_sure ? FINDING_SURE : FINDING_POSSIBLE},
      "straight code %s no longer vectorized: the function's packed operations fell from %" PRId64
      " to %" PRId64,
      is_sure ? "is" : "may be", base->code.arithmetic, head->code.arithmetic);
}
