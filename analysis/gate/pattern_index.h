// Finds the few among many wildcard patterns that may match a text, in time that does not grow with
// their number. Each is filed in a trie under one of its runs of plain characters, which a text
// must hold to match it.
#pragma once

#include "analysis/base/array.h"
#include "analysis/base/text.h"

typedef struct {
  ARRAY(struct PatternNode) nodes; // The first 256 stand for the first byte of a run.
  ARRAY(size_t) next;              // For each pattern, the next one at its node, plus 1.
  size_t without_run;              // The first pattern that is all stars, plus 1.
} PatternIndex;

void pattern_index_free(PatternIndex *index);
// Patterns are numbered from 0 in the order of these calls.
MUST_CHECK bool pattern_index_add(PatternIndex *index, Text pattern, Error *error);
// It may offer a pattern more than once.
void pattern_index_search(const PatternIndex *index, Text text,
                          void (*offer)(void *context, size_t pattern), void *context);
