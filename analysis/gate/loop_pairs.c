// Tells which loop of one build is which of the other: by its source where both builds have that,
// else by its machine code, and last by its position.
#include "analysis/compare/positions.h"
#include "analysis/gate/anchors.h"
#include "analysis/gate/loop_sources.h"
#include "analysis/gate/witnesses.h"
#include "analysis/names/demangle.h"

// The likeness at which two loops of one function may be the same, at which they surely are, and at
// which two loops of different functions may be.
static const double least_likeness = 0.4;
static const double sure_likeness = 0.62;
static const double moved_likeness = 0.8;
enum { MOST_COMPARISONS = 250 * 1000 };

typedef struct {
  Builds *builds;
  Pairs *pairs;
  LoopSources sources;
  Interner numbers; // Of groups and of reasons.
  Arena arena;
} Search;

static void search_free(Search *search) {
  loop_sources_free(&search->sources);
  interner_free(&search->numbers);
  arena_free(&search->arena);
}

typedef struct {
  size_t loops[SIDE_COUNT];
  double likeness;
  bool keeps_state; // Among loops of the same text, such as inlined copies, these are paired first.
} Candidate;

static int compare_candidates(const void *left, const void *right) {
  const Candidate *a = left;
  const Candidate *b = right;
  if (a->likeness != b->likeness)
    return a->likeness > b->likeness ? -1 : 1;
  if (a->keeps_state != b->keeps_state)
    return a->keeps_state ? -1 : 1;
  Side side = a->loops[SIDE_BASE] == b->loops[SIDE_BASE] ? SIDE_HEAD : SIDE_BASE;
  return a->loops[side] < b->loops[side] ? -1 : 1;
}

static bool is_single(const Search *search, Side side, size_t loop) {
  return search->pairs->partner[side][loop] == NO_PARTNER;
}

static bool has_text(const Search *search, Side side, size_t loop) {
  return search->sources.texts[side][loop].body.count > 0;
}

// The head's loop is no edit of the base's if the base had it already, in another place.
static bool is_another_old_loop(const Search *search, size_t base, size_t head) {
  const LoopText *after = &search->sources.texts[SIDE_HEAD][head];
  return has_text(search, SIDE_BASE, base) && has_text(search, SIDE_HEAD, head) &&
         after->is_in_base && after->opening != search->sources.texts[SIDE_BASE][base].opening;
}

// How a candidate would be matched, or MATCH_BY_POSITION to leave it.
typedef Match Judge(const Search *search, const Candidate *candidate);

// Pairs the most alike first.
static bool pair_alike(Search *search, const Numbers loops[SIDE_COUNT], Judge *judge,
                       Error *error) {
  SCOPED(array_free) ARRAY(Candidate) candidates = {0};
  if (loops[SIDE_BASE].count * loops[SIDE_HEAD].count > MOST_COMPARISONS)
    return true;
  for (size_t b = 0; b < loops[SIDE_BASE].count; b++)
    for (size_t h = 0; h < loops[SIDE_HEAD].count; h++) {
      size_t base = loops[SIDE_BASE].items[b];
      size_t head = loops[SIDE_HEAD].items[h];
      const SourceLoop *before = builds_loop(search->builds, SIDE_BASE, base);
      const SourceLoop *after = builds_loop(search->builds, SIDE_HEAD, head);
      Candidate candidate = {{base, head},
                             loop_text_likeness(&search->sources.texts[SIDE_BASE][base],
                                                &search->sources.texts[SIDE_HEAD][head]),
                             before->vectorized == after->vectorized &&
                                 before->scalar == after->scalar};
      if (candidate.likeness >= least_likeness && !is_another_old_loop(search, base, head) &&
          !ARRAY_PUSH(&candidates, candidate, error))
        return false;
    }
  ARRAY_SORT(&candidates, compare_candidates);
  for (const Candidate *each = candidates.items; each < candidates.items + candidates.count;
       each++) {
    size_t head = each->loops[SIDE_HEAD];
    if (is_single(search, SIDE_BASE, each->loops[SIDE_BASE]) &&
        is_single(search, SIDE_HEAD, head) &&
        (search->builds->matches[head] = judge(search, each)) != MATCH_BY_POSITION)
      pairs_join(search->pairs, each->loops[SIDE_BASE], head);
  }
  return true;
}

static const Function *function_of(const Search *search, const Candidate *candidate, Side side) {
  return builds_function(search->builds, side,
                         builds_loop(search->builds, side, candidate->loops[side])->function);
}

static Match judge_in_function(const Search *search, const Candidate *candidate) {
  double needed =
      function_of(search, candidate, SIDE_HEAD)->is_doubtful ? moved_likeness : sure_likeness;
  if (candidate->likeness >= needed)
    return MATCH_SURE;
  return function_of(search, candidate, SIDE_HEAD)->is_doubtful ? MATCH_BY_POSITION
                                                                : MATCH_DOUBTFUL;
}

// One source loop may be in several functions, such as a template's instances, and differ between
// them. So only a function that is gone, and one that is new, surely hold the same loop.
static Match judge_between_functions(const Search *search, const Candidate *candidate) {
  const Function *base = function_of(search, candidate, SIDE_BASE);
  const Function *head = function_of(search, candidate, SIDE_HEAD);
  SCOPED(buffer_free) Buffer before = {0};
  SCOPED(buffer_free) Buffer after = {0};
  generic_name_append(&before, base->location.symbol);
  generic_name_append(&after, head->location.symbol);
  const Function *successor = builds_partner(search->builds, SIDE_BASE, base);
  bool is_gone = !successor || successor->is_doubtful;
  bool is_new = head->is_doubtful; // So is any function with no partner.
  if (candidate->likeness < moved_likeness || (!is_gone && !is_new) ||
      (base->is_copy && head->is_copy) ||
      (text_equal(buffer_text(&before), buffer_text(&after)) &&
       !text_equal(base->location.symbol, head->location.symbol)))
    return MATCH_BY_POSITION;
  return is_gone && is_new &&
                 builds_loop(search->builds, SIDE_HEAD, candidate->loops[SIDE_HEAD])->context == 0
             ? MATCH_SURE
             : MATCH_DOUBTFUL;
}

static bool add_if_open(const Search *search, Side side, size_t loop, Numbers *list, Error *error) {
  return !is_single(search, side, loop) || !has_text(search, side, loop) ||
         ARRAY_PUSH(list, loop, error);
}

static bool pair_within_function(Search *search, const Function *head, Error *error) {
  const Function *functions[] = {builds_partner(search->builds, SIDE_HEAD, head), head};
  SCOPED(array_free) Numbers before = {0};
  SCOPED(array_free) Numbers after = {0};
  for (Side side = 0; functions[SIDE_BASE] && side < SIDE_COUNT; side++)
    for (size_t i = 0; i < functions[side]->loop_count; i++)
      if (!add_if_open(search, side, functions[side]->first_loop + i,
                       side == SIDE_BASE ? &before : &after, error))
        return false;
  return pair_alike(search, (Numbers[]){before, after}, judge_in_function, error);
}

static bool pair_between_functions(Search *search, Error *error) {
  SCOPED(array_free) Numbers before = {0};
  SCOPED(array_free) Numbers after = {0};
  for (Side side = 0; side < SIDE_COUNT; side++)
    for (size_t i = 0; i < search->sources.changed[side].count; i++) {
      size_t loop = search->sources.changed[side].items[i];
      if ((side == SIDE_HEAD || builds_loop(search->builds, side, loop)->vectorized) &&
          !add_if_open(search, side, loop, side == SIDE_BASE ? &before : &after, error))
        return false;
    }
  return pair_alike(search, (Numbers[]){before, after}, judge_between_functions, error);
}

static bool shape_key(const void *context, Side side, size_t item, Buffer *key) {
  const Builds *builds = context;
  const SourceLoop *loop = builds_loop(builds, side, item);
  key_append_number(key, pairs_shared_number(&builds->identities.pairs, side, loop->function));
  key_append_number(key, loop->shape);
  return loop->vectorized && loop->shape;
}

static bool pair_by_shape(Search *search, Error *error) {
  if (!pairs_round(search->pairs, (Round){PAIR_IN_ORDER, shape_key, NULL, search->builds}, error))
    return false;
  for (size_t head = 0; head < search->pairs->count[SIDE_HEAD]; head++)
    if (!is_single(search, SIDE_HEAD, head) && search->builds->matches[head] == MATCH_BY_POSITION)
      search->builds->matches[head] = MATCH_SURE;
  return true;
}

// The first reason, without the places that follow it.
static Text gist(Text reasons) {
  Text first = TEXT("");
  text_next(&reasons, '(', &first);
  return first;
}

// A function that moved to a new file takes its own loops along.
static size_t file_group(const Builds *builds, Side side, const SourceLoop *loop) {
  const Function *function = builds_function(builds, side, loop->function);
  const Function *partner = builds_partner(builds, side, function);
  Text own = text_basename(function->location.file);
  bool has_moved = partner && own.size && partner->location.file.size &&
                   !text_equal(own, text_basename(partner->location.file));
  if (has_moved && text_equal(own, text_basename(loop->location.file)))
    return SIZE_MAX;
  return pairs_shared_number(&builds->files.pairs, side, loop->file);
}

// A loop that is paired already gets a group to itself.
static bool add_position(Search *search, Side side, size_t number, Positions *positions,
                         Error *error) {
  const Builds *builds = search->builds;
  const SourceLoop *loop = builds_loop(builds, side, number);
  size_t group[] = {pairs_shared_number(&builds->identities.pairs, side, loop->function),
                    file_group(builds, side, loop),
                    is_single(search, side, number) ? 0 : 2 * number + side + 1};
  Position position = {.line = loop->location.line, .column = loop->column};
  size_t content = 0;
  if (!interner_add(&search->numbers, KEY_OF(group), &position.group, error) ||
      !interner_add(&search->numbers, gist(loop->reasons), &content, error))
    return false;
  position.content = 4 * content + (loop->vectorized ? 2 : 0) + (loop->scalar ? 1 : 0);
  return ARRAY_PUSH(positions, position, error);
}

static bool inlines_differently(const Builds *builds, const SourceLoop *head) {
  const Function *function = builds_function(builds, SIDE_HEAD, head->function);
  return builds_partner(builds, SIDE_HEAD, function)->inlined != function->inlined;
}

// Inlining may have brought one loop into the function and taken another out. And two loops whose
// texts are known, and were not alike, are in doubt wherever they lie.
static void join_by_position(Search *search, size_t base, size_t head) {
  const SourceLoop *before = builds_loop(search->builds, SIDE_BASE, base);
  const SourceLoop *after = builds_loop(search->builds, SIDE_HEAD, head);
  bool has_texts = has_text(search, SIDE_BASE, base) && has_text(search, SIDE_HEAD, head);
  bool is_close = anchors_allow(search->builds, before, after);
  if (is_another_old_loop(search, base, head) ||
      (!is_close && (has_texts || before->column != after->column ||
                     inlines_differently(search->builds, after))))
    return;
  pairs_join(search->pairs, base, head);
  if (has_texts || !is_close ||
      builds_function(search->builds, SIDE_HEAD, after->function)->is_doubtful)
    search->builds->matches[head] = MATCH_DOUBTFUL;
}

static bool unchanged_key(const void *context, Side side, size_t item, Buffer *key) {
  const Builds *builds = ((const Search *)context)->builds;
  const SourceLoop *loop = builds_loop(builds, side, item);
  uint64_t parts[] = {pairs_shared_number(&builds->identities.pairs, side, loop->function),
                      file_group(builds, side, loop), loop->column, (uint64_t)loop->vectorized,
                      (uint64_t)loop->scalar};
  buffer_append(key, KEY_OF(parts));
  return loop->location.line > 0;
}

static bool is_near(const void *context, size_t base, size_t head) {
  const Builds *builds = ((const Search *)context)->builds;
  return anchors_allow(builds, builds_loop(builds, SIDE_BASE, base),
                       builds_loop(builds, SIDE_HEAD, head)) &&
         !is_another_old_loop(context, base, head);
}

// The loops that are plainly unchanged go first, so that the order of the rest is not upset by
// them.
static bool pair_by_position(Search *search, Error *error) {
  if (!pairs_round(search->pairs, (Round){PAIR_IF_ONE_LEFT, unchanged_key, is_near, search}, error))
    return false;
  SCOPED(array_free) Positions before = {0};
  SCOPED(array_free) Positions after = {0};
  for (Side side = 0; side < SIDE_COUNT; side++)
    for (size_t i = 0; i < search->pairs->count[side]; i++)
      if (!add_position(search, side, i, side == SIDE_BASE ? &before : &after, error))
        return false;
  Pairs found;
  if (!positions_pair((Positions[]){before, after}, &found, &search->arena, error))
    return false;
  for (size_t head = 0; head < after.count; head++)
    if (found.partner[SIDE_HEAD][head] != NO_PARTNER)
      join_by_position(search, found.partner[SIDE_HEAD][head], head);
  return true;
}

// A loop with no partner that is wholly vectorized in the base, or wholly scalar in the head.
static bool is_stray(const Search *search, Side side, size_t number) {
  const SourceLoop *loop = &search->builds->of[side].loops.items[number];
  return search->pairs->partner[side][number] == NO_PARTNER && loop->location.file.size &&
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
  const Build *build = &search->builds->of[side];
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
      const SourceLoop *base = &search->builds->of[SIDE_BASE].loops.items[at[SIDE_BASE]];
      const SourceLoop *head = &search->builds->of[SIDE_HEAD].loops.items[at[SIDE_HEAD]];
      if (base->column == head->column && anchors_allow(search->builds, base, head) &&
          !is_another_old_loop(search, at[SIDE_BASE], at[SIDE_HEAD]) &&
          is_stray(search, SIDE_BASE, at[SIDE_BASE]) &&
          is_stray(search, SIDE_HEAD, at[SIDE_HEAD]) &&
          search->builds->files.pairs.partner[SIDE_BASE][base->file] == head->file)
        pairs_join(search->pairs, at[SIDE_BASE], at[SIDE_HEAD]);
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
    for (size_t i = 0; i < search->builds->of[side].calls.count; i++)
      if (search->builds->of[side].calls.items[i].inlined)
        follow_call(search, (Strays[]){base, head}, side, &search->builds->of[side].calls.items[i]);
  return true;
}

static bool pair_loops(Search *search, Error *error) {
  Builds *builds = search->builds;
  const Build *head = &builds->of[SIDE_HEAD];
  if (!anchors_find(builds, error) ||
      !pairs_start(search->pairs, builds->of[SIDE_BASE].loops.count, head->loops.count,
                   &builds->arena, error) ||
      !(builds->matches = ARENA_NEW(&builds->arena, Match, head->loops.count, error)))
    return false;
  for (size_t i = 0; search->sources.changed[SIDE_HEAD].count && i < head->functions.count; i++)
    if (!pair_within_function(search, &head->functions.items[i], error))
      return false;
  return pair_by_shape(search, error) && pair_between_functions(search, error) &&
         pair_by_position(search, error) && follow_inlining(search, error);
}

bool witnesses_pair_loops(Witnesses *witnesses, const BuildResults sides[SIDE_COUNT],
                          Error *error) {
  SCOPED(search_free)
  Search remarks = {&witnesses->remarks, &witnesses->remarks.loop_pairs,
                    .sources.builds = &witnesses->remarks};
  SCOPED(search_free)
  Search code = {&witnesses->code, &witnesses->code.loop_pairs, .sources.builds = &witnesses->code};
  return loop_sources_read((LoopSources *[]){&remarks.sources, &code.sources}, sides,
                           &witnesses->source_failure, error) &&
         pair_loops(&remarks, error) && pair_loops(&code, error);
}
