// Gathers what the rules find, and writes the verdict document. Failures are sticky.
#pragma once

#include "analysis/gate/builds.h"
#include "analysis/gate/rules.h"

typedef struct {
  const Rule *rule;
  Location location;
  double weight; // Orders one rule's findings: the worst is the heaviest.
  Text message;
  Text reason;
} Finding;

typedef struct {
  const Rule *rule; // NULL if it concerns the whole build.
  Text message;
} Notice;

typedef struct {
  Rules rules;
  bool *judged; // For each of the rules.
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
