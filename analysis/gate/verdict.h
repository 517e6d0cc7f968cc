// Gathers what the rules find, and writes the verdict document. Failures are sticky.
#pragma once

#include "analysis/gate/rules.h"
#include "analysis/gate/witnesses.h"

typedef enum {
  FINDING_SURE,
  FINDING_POSSIBLE, // It is only a warning, whatever the rule's level.
  FINDING_GAIN,     // What got better. It is listed apart.
} FindingKind;

typedef struct {
  const Rule *rule;
  Location location;
  double weight; // Orders one rule's findings: the worst is the heaviest.
  Text message;
  Text reason;
  FindingKind kind;
} Finding;

typedef struct {
  const Rule *rule; // NULL if it concerns the whole build.
  Text message;
} Notice;

// A rule that was not asked for by name, and needs what neither build has, is left out of the
// report.
typedef enum { RULE_NOT_JUDGED, RULE_JUDGED, RULE_LEFT_OUT } RuleOutcome;

typedef struct {
  int64_t functions[SIDE_COUNT];
  int64_t compared;
  int64_t doubtful; // Those among them that only their place has paired.
  bool has_code;    // Both builds have it.
  bool has_remarks;
} Coverage;

typedef struct {
  Rules rules;
  RuleOutcome *outcomes; // For each of the rules.
  Coverage coverage;
  ARRAY(const char *) unseen; // What the evidence could not show.
  ARRAY(Finding) findings;
  ARRAY(Notice) problems;
  ARRAY(Notice) warnings;
  Interner said;
  Buffer scratch;
  Arena arena;
  Error failure;
} Verdict;

void verdict_free(Verdict *verdict);
// The format gives the finding's message.
void verdict_find(Verdict *verdict, Finding finding, const char *format, ...) PRINTF_LIKE(3);
// A problem makes the verdict inconclusive, unless it fails. Nothing is said twice.
void verdict_problem(Verdict *verdict, const Rule *rule, const char *format, ...) PRINTF_LIKE(3);
void verdict_warning(Verdict *verdict, const char *format, ...) PRINTF_LIKE(2);
// The readable name, which lasts as long as the verdict.
Text verdict_readable(Verdict *verdict, Text symbol);

MUST_CHECK json_t *verdict_document(Verdict *verdict, Error *error);
