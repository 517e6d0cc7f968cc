#include "analysis/stats/remarks/loop_decisions.h"

#include "analysis/stats/remarks/figures.h"

void loops_free(Loops *all) {
  for (size_t i = 0; i < all->loops.count; i++)
    for (unsigned decision = 0; decision < DECISION_COUNT; decision++)
      array_free(&all->loops.items[i].copies[decision].reasons);
  array_free(&all->loops);
  array_free(&all->module_facts);
  interner_free(&all->groups);
  array_free(&all->slp_lines);
  array_free(&all->uses);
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
  RemarkModule facts = {event[EVENT_PROJECT].text, event[EVENT_MODULE].text, false};
  return number_cells(all, &all->modules, event, ORIGIN_COLUMN_COUNT, module, error) &&
         (*module < all->module_facts.count || (arena_keep(&all->arena, &facts.project, error) &&
                                                arena_keep(&all->arena, &facts.name, error) &&
                                                ARRAY_PUSH(&all->module_facts, facts, error)));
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

// The vectorizer itself says nothing of an outer loop.
static bool add_refused_pragma(Loops *all, const Value *event, Error *error) {
  size_t number = 0;
  if (!find_loop(all, event, &number, error))
    return false;
  Loop *loop = &all->loops.items[number];
  loop->has_refused_pragma = true;
  if (loop->copies[DECISION_REFUSED].count || loop->copies[DECISION_INTERLEAVED].count)
    return true;
  Value refusal[EVENT_SIZE];
  memcpy(refusal, event, sizeof refusal);
  refusal[EVENT_NAME] = value_string("UnsupportedOuterLoop");
  refusal[EVENT_REASON] = value_string("a pragma requested vectorization, and it was refused, as "
                                       "it is for a loop that holds another");
  return add_copy(all, refusal, DECISION_REFUSED, &(Groups){0}, error);
}

static bool add_rewrite(Loops *all, const Value *event, Error *error) {
  bool is_unrolled = event[EVENT_KIND].integer == EVENT_OF_UNROLLING;
  bool is_idiom = false;
  size_t number = 0;
  if (!is_unrolled && !loops_follows_idiom(all, event, &is_idiom, error))
    return false;
  if (!is_unrolled && !is_idiom)
    return true;
  if (!find_loop(all, event, &number, error))
    return false;
  all->loops.items[number].is_unrolled |= is_unrolled;
  all->loops.items[number].is_idiom |= is_idiom;
  return true;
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
  if (kind == EVENT_OF_REFUSED_PRAGMA)
    return add_refused_pragma(all, event, error);
  if (kind == EVENT_OF_UNROLLING || kind == EVENT_OF_DELETION)
    return add_rewrite(all, event, error);
  if (kind != EVENT_OF_MACHINE_CODE)
    return loops_note_line(all, event, error);
  size_t module = 0;
  if (!find_module(all, event, &module, error))
    return false;
  all->module_facts.items[module].has_machine_code = true;
  return true;
}

bool loops_gather(Finishing *finishing, Loops *all, Error *error) {
  SCOPED(groups_free) Groups pending = {.schema = SCHEMA_OF(loop_event_columns)};
  for (const Value *event = NULL; (event = finish_next(finishing));)
    if (event[EVENT_KIND].integer < FIRST_FOREIGN_EVENT && !add_event(all, event, &pending, error))
      return false;
  return flush_reasons(all, &pending, error);
}
