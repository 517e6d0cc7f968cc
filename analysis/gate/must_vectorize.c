// A loop is not vectorized, whatever it was before.
#include "analysis/gate/check.h"

#include <inttypes.h>

bool check_must_vectorize(Check *check, UNUSED Error *error) {
  const Build *head = &check->builds->of[SIDE_HEAD];
  check->judged = evidence_require(check, HAS_LOOPS);
  if (!check->judged)
    verdict_problem(check->verdict, check->rule, "the head has no vectorizer remarks: %s",
                    evidence_advice(HAS_LOOPS));
  for (size_t i = 0; i < head->loops.count; i++) {
    const SourceLoop *loop = &head->loops.items[i];
    if (!scope_covers(check, SIDE_HEAD, loop->location) || loop->scalar == 0)
      continue;
    Finding finding = {check->rule, loop->location, (double)loop->scalar, .reason = loop->reasons};
    if (loop->vectorized)
      verdict_find(check->verdict, finding,
                   "the loop must be vectorized, and only %" PRId64 " of its %" PRId64
                   " copies are",
                   loop->vectorized, loop->vectorized + loop->scalar);
    else
      verdict_find(check->verdict, finding, "the loop must be vectorized, and is not");
  }
  scope_report(check, "loop");
  return true;
}
