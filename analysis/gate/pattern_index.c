#include "analysis/gate/pattern_index.h"

enum { BYTE_VALUES = 256 };

// A link of 0 leads nowhere, since no pattern holds a NUL.
typedef struct PatternNode {
  size_t child;
  size_t sibling;
  size_t first_pattern; // Plus 1.
  size_t pattern_count;
  char byte;
} Node;

void pattern_index_free(PatternIndex *index) {
  array_free(&index->nodes);
  array_free(&index->next);
}

static size_t child_of(const PatternIndex *index, size_t node, char byte) {
  size_t child = index->nodes.items[node].child;
  while (child && index->nodes.items[child].byte != byte)
    child = index->nodes.items[child].sibling;
  return child;
}

static bool add_run(PatternIndex *index, Text run, size_t *node, Error *error) {
  *node = (unsigned char)run.data[0];
  for (size_t i = 1; i < run.size; i++) {
    size_t child = child_of(index, *node, run.data[i]);
    if (!child) {
      Node added = {.sibling = index->nodes.items[*node].child, .byte = run.data[i]};
      child = index->nodes.items[*node].child = index->nodes.count;
      if (!ARRAY_PUSH(&index->nodes, added, error))
        return false;
    }
    *node = child;
  }
  return true;
}

bool pattern_index_add(PatternIndex *index, Text pattern, Error *error) {
  while (index->nodes.count < BYTE_VALUES)
    if (!ARRAY_PUSH(&index->nodes, (Node){0}, error))
      return false;
  // The best run is long, so that few texts hold it, and has few other patterns filed under it.
  size_t best_node = 0;
  double best_worth = 0;
  size_t node = 0;
  for (Text run; text_next(&pattern, '*', &run);) {
    if (run.size && !add_run(index, run, &node, error))
      return false;
    double worth = (double)run.size / (double)(index->nodes.items[node].pattern_count + 1);
    if (worth > best_worth) {
      best_node = node;
      best_worth = worth;
    }
  }
  Node *best = &index->nodes.items[best_node];
  size_t *first = best_node ? &best->first_pattern : &index->without_run;
  if (!ARRAY_PUSH(&index->next, *first, error))
    return false;
  *first = index->next.count;
  best->pattern_count++;
  return true;
}

void pattern_index_search(const PatternIndex *index, Text text,
                          void (*offer)(void *context, size_t pattern), void *context) {
  for (size_t each = index->without_run; each; each = index->next.items[each - 1])
    offer(context, each - 1);
  for (size_t start = 0; start < text.size; start++) {
    size_t node = (unsigned char)text.data[start];
    for (size_t end = start + 1; node; end++) {
      for (size_t each = index->nodes.items[node].first_pattern; each;
           each = index->next.items[each - 1])
        offer(context, each - 1);
      node = end < text.size ? child_of(index, node, text.data[end]) : 0;
    }
  }
}
