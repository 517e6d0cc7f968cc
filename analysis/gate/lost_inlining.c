// A function calls another that it used to have inlined.
#include "analysis/gate/check.h"
#include "analysis/names/stable_name.h"

// The calls from one function to another. Their lines play no part, so they may move.
typedef struct {
  int64_t inlined[SIDE_COUNT];
  int64_t kept[SIDE_COUNT];
  const CallSite *first_kept; // In the head.
} Edge;

typedef struct {
  Interner keys;
  ARRAY(Edge) items;
  Buffer key;
} Edges;

static void edges_free(Edges *edges) {
  interner_free(&edges->keys);
  array_free(&edges->items);
  buffer_free(&edges->key);
}

static bool add_call(Edges *edges, const Builds *builds, Side side, const CallSite *call,
                     Error *error) {
  edges->key.size = 0;
  key_append_number(&edges->key,
                    pairs_shared_number(&builds->identities.pairs, side, call->function));
  stable_symbol_append(&edges->key, call->callee);
  size_t number = 0;
  if (!buffer_check(&edges->key, error) ||
      !interner_add(&edges->keys, buffer_text(&edges->key), &number, error) ||
      (number == edges->items.count && !ARRAY_PUSH(&edges->items, (Edge){0}, error)))
    return false;
  Edge *edge = &edges->items.items[number];
  edge->inlined[side] += call->inlined;
  edge->kept[side] += call->inlined == 0;
  if (side == SIDE_HEAD && call->inlined == 0 && !edge->first_kept)
    edge->first_kept = call;
  return true;
}

static void judge_edge(Check *check, const Edge *edge) {
  int64_t lost = edge->inlined[SIDE_BASE] - edge->inlined[SIDE_HEAD];
  const CallSite *call = edge->first_kept;
  if (lost <= 0 || edge->kept[SIDE_HEAD] <= edge->kept[SIDE_BASE] ||
      !scope_covers(check, SIDE_HEAD, call->location))
    return;
  verdict_find(check->verdict,
               (Finding){check->rule, call->location, (double)lost, .reason = call->reason},
               "%s is no longer inlined%s", verdict_readable(check->verdict, call->callee).data,
               edge->inlined[SIDE_HEAD] ? " at every call" : "");
}

bool check_lost_inlining(Check *check, Error *error) {
  check->judged = evidence_compare(check, HAS_CALLS);
  SCOPED(edges_free) Edges edges = {0};
  for (Side side = 0; side < SIDE_COUNT; side++) {
    const Build *build = &check->builds->of[side];
    for (size_t i = 0; i < build->calls.count; i++)
      if (!add_call(&edges, check->builds, side, &build->calls.items[i], error))
        return false;
  }
  for (size_t i = 0; i < edges.items.count; i++)
    judge_edge(check, &edges.items.items[i]);
  scope_offer_head(check);
  scope_report(check, "function");
  return true;
}
