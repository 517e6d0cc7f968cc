// What the rules on a function's figures share.
#include "analysis/gate/check.h"

void check_function_pairs(Check *check, Evidence kind, FunctionComparison *compare) {
  const Build *head = &check->builds->of[SIDE_HEAD];
  bool has_evidence = evidence_compare(check, kind);
  for (size_t i = 0; i < head->functions.count; i++) {
    const Function *base = builds_partner(check->builds, SIDE_HEAD, i);
    if (base && (base->evidence & head->functions.items[i].evidence & kind)) {
      check->judged = true;
      compare(check, base, &head->functions.items[i]);
    }
  }
  if (has_evidence && !check->judged)
    verdict_problem(check->verdict, NULL,
                    "the builds have no function in common. Check that the baseline is of the same "
                    "project, and that files keep their names within the upload");
  scope_survey(check);
  scope_report(check, "function");
}
