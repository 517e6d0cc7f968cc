// The rules document, which docs/gate-rules.md describes.
#pragma once

#include "analysis/base/json.h"

enum { RULES_VERSION = 1, RULES_MAX_ENTRIES = 1000 };

typedef enum {
  RULE_LOST_VECTORIZATION,
  RULE_STACK_GROWTH,
  RULE_LOST_INLINING,
  RULE_INSTRUCTION_GROWTH,
  RULE_NARROWER_VECTORS,
  RULE_LOST_IDIOM,
  RULE_GPU_RESOURCES,
  RULE_MUST_VECTORIZE,
  RULE_STACK_LIMIT,
  RULE_COLUMN_GROWTH,
  RULE_WORK_GROWTH,
  RULE_KIND_COUNT
} RuleKind;

typedef enum { LEVEL_FAIL, LEVEL_WARN, LEVEL_OFF } Level;

typedef enum {
  SCOPE_FUNCTIONS,
  SCOPE_FILES,
  SCOPE_EXCEPT_FUNCTIONS,
  SCOPE_EXCEPT_FILES,
  SCOPE_LIST_COUNT
} ScopeList;

typedef struct {
  RuleKind kind;
  Level level;
  const char *label;                     // "rules[2]", or NULL for a default.
  const json_t *scope[SCOPE_LIST_COUNT]; // Arrays of patterns, or NULL.
  double max_amount;
  double max_percent;

  // For column_growth.
  const char *type;
  const char *column;
  const json_t *arguments; // An object, or NULL.
  bool on_total;
} Rule;

typedef struct {
  Rule *items;
  size_t count;
} Rules;

// The document's entries, then the default of each rule that it does not name. `document` is NULL
// for the defaults alone. A mistake is ERROR_BAD_PARAMETER, and the message starts with its place.
MUST_CHECK bool rules_parse(const Text *document, Arena *arena, Rules *rules, Error *error);

const char *rule_name(RuleKind kind);
const char *level_name(Level level);
const char *scope_list_name(ScopeList list);
// Whether the growth is more than both of the rule's thresholds.
bool rule_is_exceeded(const Rule *rule, double base, double head);
