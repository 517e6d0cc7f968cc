#include "analysis/stats/remarks/loop_decisions.h"

#include "analysis/stats/remarks/figures.h"

void loops_free(Loops *all) {
  for (size_t i = 0; i < all->loops.count; i++)
    for (unsigned decision = 0; decision < DECISION_COUNT; decision++)
      array_free(&all->loops.items[i].copies[decision].reasons);
  array_free(&all->loops);
  array_free(&all->has_machine_code);
  interner_free(&all->modules);
  interner_free(&all->names);
  interner_free(&all->reasons);
  array_free(&all->reason_positions);
  buffer_free(&all->key);
  arena_free(&all->arena);
}

// Numbers the event's first `count` cells.
static bool number_cells(Loops *all, Interner *known, const Value *event, size_t count,
                         size_t *number, Error *error) {
  return cells_to_key(loop_event_columns, event, count, &all->key, error) &&
         interner_add(known, buffer_text(&all->key), number, error);
}

static bool find_module(Loops *all, const Value *event, size_t *module, Error *error) {
  return number_cells(all, &all->modules, event, ORIGIN_COLUMN_COUNT, module, error) &&
         (*module < all->has_machine_code.count ||
          ARRAY_PUSH(&all->has_machine_code, false, error));
}

static bool find_loop(Loops *all, const Value *event, size_t *number, Error *error) {
  if (!number_cells(all, &all->names, event, EVENT_KIND, number, error))
    return false;
  if (*number < all->loops.count)
    return true;
  Loop loop = {.hotness = value_null()};
  for (size_t i = 0; i < EVENT_KIND; i++) {
    loop.name[i] = event[i];
    if (type_is_text(loop_event_columns[i].type) && !event[i].is_null &&
        !arena_keep(&all->arena, &loop.name[i].text, error))
      return false;
  }
  return find_module(all, event, &loop.module, error) && ARRAY_PUSH(&all->loops, loop, error);
}

static bool same_cells(const Value *a, const Value *b, size_t begin, size_t end) {
  for (size_t i = begin; i < end; i++)
    if (value_compare(loop_event_columns[i].type, &a[i], &b[i]) != 0)
      return false;
  return true;
}

static bool add_place(Loops *all, Reason *reason, const Value *event, Error *error) {
  RemarkLocation location = {true, event[EVENT_FILE].text, event[EVENT_LINE].natural,
                             event[EVENT_COLUMN].natural};
  if (!figure_print_location(location, &all->key, error))
    return false;
  Text text = buffer_text(&all->key);
  for (size_t i = 0; i < reason->place_count; i++)
    if (text_equal(reason->places[i], text))
      return true;
  if (reason->place_count == REASON_PLACES) {
    reason->has_more_places = true;
    return true;
  }
  reason->places[reason->place_count] = text;
  return arena_keep(&all->arena, &reason->places[reason->place_count++], error);
}

static bool add_reason(Loops *all, size_t loop, LoopEvent decision, const Value *event,
                       Error *error) {
  Copies *copies = &all->loops.items[loop].copies[decision];
  Reason reason = {.name = event[EVENT_NAME].text, .message = event[EVENT_REASON].text};
  if (reason.message.size == 0)
    return true;
  all->key.size = 0;
  buffer_append(&all->key, KEY_OF(loop));
  buffer_append(&all->key, KEY_OF(decision));
  buffer_append(&all->key, reason.message);
  size_t number = 0;
  if (!buffer_check(&all->key, error) ||
      !interner_add(&all->reasons, buffer_text(&all->key), &number, error))
    return false;
  if (number == all->reason_positions.count &&
      !(arena_keep(&all->arena, &reason.name, error) &&
        arena_keep(&all->arena, &reason.message, error) &&
        ARRAY_PUSH(&all->reason_positions, copies->reasons.count, error) &&
        ARRAY_PUSH(&copies->reasons, reason, error)))
    return false;
  if (event[EVENT_LINE].is_null || event[EVENT_LINE].natural == 0 ||
      same_cells(event, all->loops.items[loop].name, EVENT_FILE, EVENT_KIND))
    return true;
  return add_place(all, &copies->reasons.items[all->reason_positions.items[number]], event, error);
}

// Dependence analysis meets a call again, and blames an unnamed instruction for it.
static bool echoes_a_call(const Groups *pending, const Value *event, const Loop *loop) {
  if (!text_is(event[EVENT_NAME].text, "CantVectorizeInstruction") ||
      !same_cells(event, loop->name, EVENT_FILE, EVENT_KIND))
    return false;
  for (size_t i = 0; i < pending->rows.count; i++)
    if (text_is(pending->rows.items[i][EVENT_NAME].text, "CantVectorizeLibcall"))
      return true;
  return false;
}

// Adds a copy of the loop at `event`, and uses up the `pending` reasons.
static bool add_copy(Loops *all, const Value *event, LoopEvent decision, Groups *pending,
                     Error *error) {
  size_t number = 0;
  if (!find_loop(all, event, &number, error))
    return false;
  Loop *loop = &all->loops.items[number];
  Copies *copies = &loop->copies[decision];
  copies->count++;
  if (event[EVENT_WIDTH].integer > copies->width)
    copies->width = event[EVENT_WIDTH].integer;
  if (event[EVENT_INTERLEAVE].integer > copies->interleave)
    copies->interleave = event[EVENT_INTERLEAVE].integer;
  if (value_compare(TYPE_UNSIGNED, &event[EVENT_HOTNESS], &loop->hotness) > 0)
    loop->hotness = event[EVENT_HOTNESS];
  for (size_t i = 0; decision != DECISION_VECTORIZED && i < pending->rows.count; i++) {
    const Value *reason = pending->rows.items[i];
    if (!echoes_a_call(pending, reason, loop) && !add_reason(all, number, decision, reason, error))
      return false;
  }
  if (!add_reason(all, number, decision, event, error))
    return false;
  groups_free(pending);
  return true;
}

// Reasons that no decision followed still tell of a loop. The last is the likeliest to be at it.
static bool flush_reasons(Loops *all, Groups *pending, Error *error) {
  size_t count = pending->rows.count;
  return count == 0 ||
         add_copy(all, pending->rows.items[count - 1], DECISION_REFUSED, pending, error);
}

static bool add_event(Loops *all, const Value *event, Groups *pending, Error *error) {
  if (pending->rows.count && !same_cells(event, pending->rows.items[0], 0, EVENT_FILE) &&
      !flush_reasons(all, pending, error))
    return false;
  int64_t kind = event[EVENT_KIND].integer;
  if (kind >= 0 && kind < DECISION_COUNT)
    return add_copy(all, event, (LoopEvent)kind, pending, error);
  if (kind == EVENT_OF_REASON)
    return groups_add(pending, event, error);
  size_t module = 0;
  if (!find_module(all, event, &module, error))
    return false;
  all->has_machine_code.items[module] = true;
  return true;
}

bool loops_gather(Finishing *finishing, Loops *all, Error *error) {
  SCOPED(groups_free) Groups pending = {.schema = SCHEMA_OF(loop_event_columns)};
  for (const Value *event = NULL; (event = finish_next(finishing));)
    if (!add_event(all, event, &pending, error))
      return false;
  return flush_reasons(all, &pending, error);
}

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
