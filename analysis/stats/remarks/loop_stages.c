#include "analysis/stats/remarks/loop_stages.h"

// How late in a build a module's remarks were written. A compiler that leaves code generation to
// the linker writes no remark about it, which orders the two whatever the linker's file is named.
typedef enum { STAGE_NONE, STAGE_BITCODE, STAGE_MACHINE_CODE, STAGE_LINK } Stage;

static Stage stage_of(const Loops *all, const Loop *loop) {
  // clang's OUT.opt.ld.yaml and OUT.opt.ld.yaml.thin.N.yaml, and rustc's UNIT.lto.opt.yaml.
  static const char *const marks[] = {".ld.", ".thin.", ".lto.", ".thin-lto."};
  Text name = text_basename(loop->name[EVENT_MODULE].text);
  for (size_t i = 0; i < COUNT_OF(marks); i++)
    if (text_contains(name, text_of(marks[i])))
      return STAGE_LINK;
  return all->has_machine_code.items[loop->module] ? STAGE_MACHINE_CODE : STAGE_BITCODE;
}

static bool is_transformed(const Loop *loop) {
  return loop->copies[DECISION_VECTORIZED].count || loop->copies[DECISION_INTERLEAVED].count;
}

static bool is_judged(const Loop *loop) {
  return is_transformed(loop) || loop->copies[DECISION_REFUSED].count;
}

// Linking renames a static function to NAME.12 or NAME.llvm.345.
static Text name_before_linking(Text function) {
  size_t end = function.size;
  while (end > 0 && function.data[end - 1] >= '0' && function.data[end - 1] <= '9')
    end--;
  Text stem = text_slice(function, 0, end);
  if (text_ends_with(stem, TEXT(".llvm.")))
    return text_slice(stem, 0, end - strlen(".llvm."));
  return text_ends_with(stem, TEXT(".")) ? text_slice(stem, 0, end - 1) : function;
}

// What several modules say of a loop.
typedef struct {
  Stage last_judged;
  Stage last_skipped;
  const Loop *first_transformed;
} History;

typedef struct {
  Interner keys;
  ARRAY(History) items;
  Buffer key;
} Histories;

static void histories_free(Histories *histories) {
  interner_free(&histories->keys);
  array_free(&histories->items);
  buffer_free(&histories->key);
}

// Where to look for a loop's history. Projects do not bound it, because a build directory that is
// read as a corpus has its objects in one project and its programs in another.
typedef enum { IN_PROJECT, IN_ANY_PROJECT, IN_ANY_FUNCTION, SCOPE_COUNT } Scope;

static bool find_history(Histories *histories, const Loop *loop, Scope scope, size_t *number,
                         Error *error) {
  Value name[EVENT_KIND];
  memcpy(name, loop->name, sizeof name);
  name[EVENT_MODULE] = value_null();
  if (scope != IN_PROJECT)
    name[EVENT_PROJECT] = value_null();
  name[EVENT_FUNCTION] = scope == IN_ANY_FUNCTION
                             ? value_null()
                             : value_text(name_before_linking(name[EVENT_FUNCTION].text));
  return cells_to_key(loop_event_columns, name, EVENT_KIND, &histories->key, error) &&
         interner_add(&histories->keys, buffer_text(&histories->key), number, error) &&
         (*number < histories->items.count || ARRAY_PUSH(&histories->items, (History){0}, error));
}

static void record(const Loops *all, const Loop *loop, Scope scope, History *history) {
  Stage stage = stage_of(all, loop);
  // Another project's ordinary build of the same code is no part of this one.
  if (scope == IN_ANY_PROJECT && stage == STAGE_MACHINE_CODE)
    return;
  Stage *last = is_judged(loop) ? &history->last_judged : &history->last_skipped;
  if (stage > *last)
    *last = stage;
  if (is_transformed(loop) &&
      (!history->first_transformed || stage < stage_of(all, history->first_transformed)))
    history->first_transformed = loop;
}

static History joined(History near, const History *far) {
  return (History){larger(near.last_judged, far->last_judged),
                   larger(near.last_skipped, far->last_skipped),
                   near.first_transformed ? near.first_transformed : far->first_transformed};
}

static Standing settle(const Loops *all, const Loop *loop, const History *histories,
                       const size_t *numbers) {
  Stage stage = stage_of(all, loop);
  History own = histories[numbers[IN_PROJECT]];
  if (stage != STAGE_MACHINE_CODE)
    own = joined(own, &histories[numbers[IN_ANY_PROJECT]]);
  const History *any = &histories[numbers[IN_ANY_FUNCTION]];
  Standing standing = {0};
  if (!is_judged(loop)) {
    // Skipping a loop that was transformed before, here or in a callee since inlined, is no news.
    bool seen_before = any->first_transformed && stage_of(all, any->first_transformed) < stage;
    if (!seen_before && own.last_judged <= stage && own.last_skipped == stage)
      standing.own[DECISION_SKIPPED] = &loop->copies[DECISION_SKIPPED];
    return standing;
  }
  // The linker has judged it, but only in other functions: this one was inlined or dropped.
  bool moved = stage == STAGE_BITCODE && any->last_judged == STAGE_LINK && !is_transformed(loop);
  if (moved || own.last_judged > stage)
    return standing;
  // Full LTO vectorizes when compiling too. The linker skips those copies, and they stay as they
  // are.
  const Loop *earlier = own.first_transformed;
  bool inherits = loop->copies[DECISION_SKIPPED].count && earlier && stage_of(all, earlier) < stage;
  for (LoopEvent decision = 0; decision < DECISION_SKIPPED; decision++)
    standing.own[decision] = &loop->copies[decision];
  if (inherits) {
    standing.inherited[DECISION_VECTORIZED] = &earlier->copies[DECISION_VECTORIZED];
    standing.inherited[DECISION_INTERLEAVED] = &earlier->copies[DECISION_INTERLEAVED];
  }
  return standing;
}

Standing *loops_settle(const Loops *all, Arena *arena, Error *error) {
  SCOPED(histories_free) Histories histories = {0};
  size_t count = all->loops.count;
  Standing *standings = ARENA_NEW(arena, Standing, count, error);
  size_t (*numbers)[SCOPE_COUNT] = arena_allocate(arena, count, sizeof *numbers, error);
  if (!standings || !numbers)
    return NULL;
  for (size_t i = 0; i < count; i++)
    for (Scope scope = 0; scope < SCOPE_COUNT; scope++) {
      if (!find_history(&histories, &all->loops.items[i], scope, &numbers[i][scope], error))
        return NULL;
      record(all, &all->loops.items[i], scope, &histories.items.items[numbers[i][scope]]);
    }
  for (size_t i = 0; i < count; i++)
    standings[i] = settle(all, &all->loops.items[i], histories.items.items, numbers[i]);
  return standings;
}
