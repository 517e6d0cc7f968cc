// The gate's rules document.
#include "analysis/gate/rules.h"
#include "tests/fuzz/fuzz.h"

static void run(Text document) {
  SCOPED(arena_free) Arena arena = {0};
  Error error = {0};
  Rules rules;
  if (!fuzz_outcome(rules_parse(&document, &arena, &rules, &error), &error)) {
    REQUIRE(error.code == ERROR_BAD_PARAMETER);
    return;
  }
  for (size_t i = 0; i < rules.count; i++) {
    const Rule *rule = &rules.items[i];
    REQUIRE(rule_name(rule->kind) && level_name(rule->level));
    REQUIRE(!rule_is_exceeded(rule, 1, 1));
    REQUIRE((rule->kind == RULE_COLUMN_GROWTH) == (rule->type && rule->column));
  }
}

FUZZ_TARGET("rules", run)
