#include "analysis/census/body.h"

void body_free(Body *body) {
  array_free(&body->instructions);
  array_free(&body->operands);
  flow_graph_free(&body->graph);
  arena_free(&body->arena);
}

bool body_start(Body *body, const Symbol *function, Error *error) {
  body->function = function;
  body->instructions.count = 0;
  body->operands.count = 0;
  body->graph.nodes.count = 0;
  body->graph.successors.count = 0;
  arena_free(&body->arena);
  // The rules take the address of an instruction's operands even where it has none.
  return ARRAY_RESERVE(&body->operands, 1, error);
}

bool body_finish(Body *body, Error *error) {
  // Every edge is an operand too, so this keeps all the counts within 32 bits.
  if (body->instructions.count + body->operands.count >= UINT32_MAX)
    return FAIL(error, ERROR_ANALYSIS_FAILED, "the function is too large to count");
  return flow_graph_finish(&body->graph, error) &&
         dominators_find(&body->graph, &body->arena, &body->dominators, error);
}
