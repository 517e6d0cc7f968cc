// A loop that was vectorized is still there, and is not.
#include "analysis/compare/positions.h"
#include "analysis/gate/check.h"
#include "analysis/names/demangle.h"

#include <inttypes.h>

typedef struct {
  Check *check;
  const Build *of;
  Positions positions[SIDE_COUNT];
  Pairs pairs;
  Interner numbers; // Of groups and of reasons.
  Interner gained;  // The likenesses of the base's scalar loops whose partners are vectorized.
  Arena arena;
} Search;

static void search_free(Search *search) {
  array_free(&search->positions[SIDE_BASE]);
  array_free(&search->positions[SIDE_HEAD]);
  interner_free(&search->numbers);
  interner_free(&search->gained);
  arena_free(&search->arena);
}

// Both must have changed: a copy that was deleted, or a new scalar one, is no loss.
static bool is_loss(int64_t base_vectorized, int64_t base_scalar, int64_t vectorized,
                    int64_t scalar) {
  return vectorized < base_vectorized && scalar > base_scalar;
}

static void report(Check *check, const SourceLoop *head, int64_t lost) {
  if (!scope_covers(check, SIDE_HEAD, head->location))
    return;
  Finding finding = {check->rule, head->location, (double)lost, .reason = head->reasons};
  if (head->vectorized)
    verdict_find(check->verdict, finding,
                 "the loop is no longer vectorized in %" PRId64 " of its %" PRId64 " copies",
                 head->scalar, head->scalar + head->vectorized);
  else
    verdict_find(check->verdict, finding, "the loop is no longer vectorized");
}

static bool lacks_locations(const Builds *builds, Side side, size_t function) {
  const Function *partner = builds_partner(builds, side, function);
  return builds->of[side].functions.items[function].has_unlocated_loops ||
         (partner && partner->has_unlocated_loops);
}

// The first reason, without the places that follow it.
static Text gist(Text reasons) {
  Text first = TEXT("");
  text_next(&reasons, '(', &first);
  return first;
}

static bool add_position(Search *search, Side side, const SourceLoop *loop, Error *error) {
  const Builds *builds = search->check->builds;
  size_t group[] = {pairs_shared_number(&builds->identities.pairs, side, loop->function),
                    pairs_shared_number(&builds->files.pairs, side, loop->file)};
  Position position = {.line = loop->location.line, .column = loop->column};
  size_t content = 0;
  if (!interner_add(&search->numbers, KEY_OF(group), &position.group, error) ||
      !interner_add(&search->numbers, gist(loop->reasons), &content, error))
    return false;
  position.content = content;
  return ARRAY_PUSH(&search->positions[side], position, error);
}

static Position likeness(const Search *search, Side side, size_t loop) {
  Position position = search->positions[side].items[loop];
  position.line = 0;
  return position;
}

static bool note_gains(Search *search, Error *error) {
  for (size_t i = 0; i < search->positions[SIDE_BASE].count; i++) {
    size_t partner = search->pairs.partner[SIDE_BASE][i];
    Position key = likeness(search, SIDE_BASE, i);
    size_t number = 0;
    if (partner != NO_PARTNER && search->of[SIDE_BASE].loops.items[i].vectorized == 0 &&
        search->of[SIDE_HEAD].loops.items[partner].scalar == 0 &&
        !interner_add(&search->gained, KEY_OF(key), &number, error))
      return false;
  }
  return true;
}

// Loops are paired in source order, so two that changed places look like a gain and a loss.
static bool changed_places(const Search *search, size_t loop) {
  Position key = likeness(search, SIDE_HEAD, loop);
  size_t number = 0;
  return interner_find(&search->gained, KEY_OF(key), &number);
}

static void judge_loop(const Search *search, size_t number) {
  const Builds *builds = search->check->builds;
  const SourceLoop *head = &search->of[SIDE_HEAD].loops.items[number];
  size_t partner = search->pairs.partner[SIDE_HEAD][number];
  if (lacks_locations(builds, SIDE_HEAD, head->function)) {
    const Function *now = &search->of[SIDE_HEAD].functions.items[head->function];
    const Function *before = builds_partner(builds, SIDE_HEAD, head->function);
    if (before && head->scalar &&
        is_loss(before->vectorized, before->scalar, now->vectorized, now->scalar))
      report(search->check, head, before->vectorized - now->vectorized);
  } else if (partner != NO_PARTNER && !changed_places(search, number)) {
    const SourceLoop *base = &search->of[SIDE_BASE].loops.items[partner];
    if (is_loss(base->vectorized, base->scalar, head->vectorized, head->scalar))
      report(search->check, head, base->vectorized - head->vectorized);
  }
}

// A loop with no partner that is wholly vectorized in the base, or wholly scalar in the head.
static bool is_stray(const Search *search, Side side, size_t number) {
  const SourceLoop *loop = &search->of[side].loops.items[number];
  return search->pairs.partner[side][number] == NO_PARTNER && loop->location.file.size &&
         (side == SIDE_BASE ? loop->scalar : loop->vectorized) == 0;
}

// A side's stray loops, by the symbol of their function.
typedef struct {
  Interner symbols;
  ARRAY(size_t) last; // For each symbol.
  size_t *previous;   // For each loop: the one before it in its function, or NO_PARTNER.
} Strays;

static void strays_free(Strays *strays) {
  interner_free(&strays->symbols);
  array_free(&strays->last);
}

static bool strays_gather(Search *search, Side side, Strays *strays, Error *error) {
  const Build *build = &search->of[side];
  if (!(strays->previous = ARENA_NEW(&search->arena, size_t, build->loops.count + 1, error)))
    return false;
  for (size_t i = 0, symbol = 0; i < build->loops.count; i++) {
    if (!is_stray(search, side, i))
      continue;
    if (!interner_add(&strays->symbols, build->loops.items[i].location.symbol, &symbol, error) ||
        (symbol == strays->last.count && !ARRAY_PUSH(&strays->last, NO_PARTNER, error)))
      return false;
    strays->previous[i] = strays->last.items[symbol];
    strays->last.items[symbol] = i;
  }
  return true;
}

static size_t last_stray(const Strays *strays, Text function) {
  size_t symbol = 0;
  if (strays->last.count == 0 || !interner_find(&strays->symbols, function, &symbol))
    return NO_PARTNER;
  return strays->last.items[symbol];
}

// Pairs the stray loops of a caller on `side` with those of its callee on the other side.
static void follow_call(Search *search, const Strays *strays, Side side, const CallSite *call) {
  size_t at[SIDE_COUNT];
  for (at[!side] = last_stray(&strays[!side], call->callee); at[!side] != NO_PARTNER;
       at[!side] = strays[!side].previous[at[!side]])
    for (at[side] = last_stray(&strays[side], call->location.symbol); at[side] != NO_PARTNER;
         at[side] = strays[side].previous[at[side]]) {
      const SourceLoop *base = &search->of[SIDE_BASE].loops.items[at[SIDE_BASE]];
      const SourceLoop *head = &search->of[SIDE_HEAD].loops.items[at[SIDE_HEAD]];
      if (base->column == head->column && is_stray(search, SIDE_BASE, at[SIDE_BASE]) &&
          is_stray(search, SIDE_HEAD, at[SIDE_HEAD]) &&
          search->check->builds->files.pairs.partner[SIDE_BASE][base->file] == head->file)
        pairs_join(&search->pairs, at[SIDE_BASE], at[SIDE_HEAD]);
    }
}

// A loop moves to another function when its own is inlined, or no longer is.
static bool follow_inlining(Search *search, Error *error) {
  SCOPED(strays_free) Strays base = {0};
  SCOPED(strays_free) Strays head = {0};
  if (!strays_gather(search, SIDE_BASE, &base, error) ||
      !strays_gather(search, SIDE_HEAD, &head, error))
    return false;
  for (Side side = 0; side < SIDE_COUNT; side++)
    for (size_t i = 0; i < search->of[side].calls.count; i++)
      if (search->of[side].calls.items[i].inlined)
        follow_call(search, (Strays[]){base, head}, side, &search->of[side].calls.items[i]);
  return true;
}

// An optimized build with no vectorizer remarks has no loops, unless rustc has dropped them.
static bool has_no_loops(const Build *build) {
  unsigned evidence = build->evidence;
  return !(evidence & HAS_LOOPS) && (evidence & (HAS_OPTIMIZER | HAS_CALLS)) &&
         !(build->functions.count && is_rust_symbol(build->functions.items[0].location.symbol));
}

bool check_lost_vectorization(Check *check, Error *error) {
  SCOPED(search_free) Search search = {.check = check, .of = check->builds->of};
  check->judged = evidence_compare(check, HAS_LOOPS) || has_no_loops(&search.of[SIDE_BASE]);
  for (Side side = 0; side < SIDE_COUNT; side++)
    for (size_t i = 0; i < search.of[side].loops.count; i++)
      if (!add_position(&search, side, &search.of[side].loops.items[i], error))
        return false;
  if (!positions_pair(search.positions, &search.pairs, &search.arena, error) ||
      !note_gains(&search, error) || !follow_inlining(&search, error))
    return false;
  for (size_t i = 0; i < search.positions[SIDE_HEAD].count; i++)
    judge_loop(&search, i);
  scope_offer_head(check);
  scope_report(check, "function");
  return true;
}
