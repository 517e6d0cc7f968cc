/* A program whose counts are known on paper; tests/test_profiles.py lists them. */
#include <stdio.h>
#include <stdlib.h>

enum { N = 1000, ROUNDS = 50, NODES = 300 };

struct node {
  struct node *next;
  long value;
};

double weights[N];

__attribute__((noinline)) void triad(double *restrict out, const double *restrict in, double by) {
  for (int i = 0; i < N; i++)
    out[i] = weights[i] + by * in[i];
}

__attribute__((noinline)) struct node *push(struct node *head, long value) {
  struct node *node = malloc(sizeof *node);
  node->next = head;
  node->value = value;
  return node;
}

int main(void) {
  double *out = malloc(N * sizeof *out);
  double *in = calloc(N, sizeof *in);
  for (int round = 0; round < ROUNDS; round++)
    triad(out, in, round);

  struct node *head = NULL;
  for (long i = 0; i < NODES; i++)
    head = push(head, i);
  long sum = 0;
  while (head) {
    struct node *next = head->next;
    sum += head->value;
    free(head);
    head = next;
  }
  printf("%ld %g\n", sum, out[N - 1]);
  free(in);
  free(out);
  return 0;
}
