// A search tree and scratch arrays, whose sizes follow a fixed pseudo-random sequence.
#include <stdio.h>
#include <stdlib.h>

struct tree {
  struct tree *children[2];
  unsigned key;
  short *samples;
};

static unsigned next_random(void) {
  static unsigned state = 1;
  state = state * 1103515245 + 12345;
  return state >> 16;
}

static void insert(struct tree **link, unsigned key) {
  while (*link)
    link = &(*link)->children[key > (*link)->key];
  struct tree *leaf = calloc(1, sizeof *leaf);
  leaf->key = key;
  leaf->samples = malloc((key % 9 + 1) * sizeof(short));
  for (unsigned i = 0; i <= key % 9; i++)
    leaf->samples[i] = (short)i;
  *link = leaf;
}

static long fell(struct tree *tree) {
  if (!tree)
    return 0;
  long sum = tree->samples[0];
  sum += fell(tree->children[0]) + fell(tree->children[1]);
  free(tree->samples);
  free(tree);
  return sum + 1;
}

int main(void) {
  for (int round = 0; round < 5; round++) {
    struct tree *root = NULL;
    for (unsigned left = next_random() % 300; left > 0; left--)
      insert(&root, next_random());
    printf("%ld\n", fell(root));
  }
}
