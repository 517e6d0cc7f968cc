// A function calls another that it used to have inlined.
#include "analysis/gate/check.h"
#include "analysis/names/demangle.h"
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
                     bool is_code, Error *error) {
  edges->key.size = 0;
  key_append_number(&edges->key,
                    pairs_shared_number(&builds->identities.pairs, side, call->function));
  // DWARF may have only the last part of an inlined function's name.
  SCOPED(buffer_free) Buffer stable = {0};
  stable_symbol_append(is_code ? &stable : &edges->key, call->callee);
  if (is_code)
    last_name_append(&edges->key, buffer_text(&stable));
  edges->key.failed |= stable.failed;
  size_t number = 0;
  if (!buffer_check(&edges->key, error) ||
      !interner_add(&edges->keys, buffer_text(&edges->key), &number, error) ||
      (number == edges->items.count && !ARRAY_PUSH(&edges->items, (Edge){0}, error)))
    return false;
  Edge *edge = &edges->items.items[number];
  edge->inlined[side] += call->inlined;
  edge->kept[side] += call->kept;
  if (side == SIDE_HEAD && call->kept && !edge->first_kept)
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

// Remarks tell more of inlining than DWARF does, so machine code stands in only where they are
// missing.
static bool needs_code(const Builds *code, Side side, const Function *function) {
  const Function *partner = builds_partner(code, side, function);
  return partner && (function->evidence & partner->evidence & HAS_CALLS) &&
         !(function->twin && partner->twin) && !(function->is_copy && partner->is_copy) &&
         !function->is_doubtful && !partner->is_doubtful;
}

static bool judge_calls(Check *check, const Builds *builds, Error *error) {
  SCOPED(edges_free) Edges edges = {0};
  bool is_code = builds == &check->witnesses->code;
  for (Side side = 0; side < SIDE_COUNT; side++)
    for (size_t i = 0; i < builds->of[side].calls.count; i++) {
      const CallSite *call = &builds->of[side].calls.items[i];
      const Function *function = builds_function(builds, side, call->function);
      if ((is_code ? needs_code(builds, side, function) : !function->is_doubtful) &&
          !add_call(&edges, builds, side, call, is_code, error))
        return false;
    }
  for (size_t i = 0; i < edges.items.count; i++)
    judge_edge(check, &edges.items.items[i]);
  return true;
}

bool check_lost_inlining(Check *check, Error *error) {
  check_set_judged(check, evidence_compare(check, HAS_CALLS));
  if (!judge_calls(check, &check->witnesses->remarks, error) ||
      !judge_calls(check, &check->witnesses->code, error))
    return false;
  scope_offer_head(check);
  scope_report(check, "function");
  return true;
}
