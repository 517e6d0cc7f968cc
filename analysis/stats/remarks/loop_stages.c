// Which verdict stands where a loop was seen when its file was compiled, and again when linking.
#include "analysis/stats/remarks/loop_decisions.h"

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
  return all->module_facts.items[loop->module].has_machine_code ? STAGE_MACHINE_CODE
                                                                : STAGE_BITCODE;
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
  size_t newest; // The number of the last loop that has this history, plus 1.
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
  if (stage > *last && (is_judged(loop) || loop->copies[DECISION_SKIPPED].count))
    *last = stage;
  if (is_transformed(loop) &&
      (!history->first_transformed || stage < stage_of(all, history->first_transformed)))
    history->first_transformed = loop;
}

typedef struct {
  size_t history;
  size_t older; // The loop before this one with that history, plus 1.
} Link;

typedef struct {
  const Loops *all;
  const History *histories;
  Link (*links)[SCOPE_COUNT]; // For each loop.
  size_t *namesakes;          // For each module, the next in a ring of those with its base name.
} Stages;

static size_t shared_start(Text a, Text b) {
  size_t size = 0;
  while (size < smaller(a.size, b.size) && a.data[size] == b.data[size])
    size++;
  return size;
}

// How surely the compiled module went into the link. CMake puts the objects of "app" in "app.dir".
static size_t closeness(const RemarkModule *link, const RemarkModule *compiled) {
  enum { NAMED = 1 << 20, IN_SAME_PROJECT = 1 << 16 };
  Text target = text_basename(link->name);
  target = text_slice(target, 0, strcspn(target.data, ".-"));
  bool is_named = false;
  for (Text folders = text_dirname(compiled->name), folder; text_next(&folders, '/', &folder);)
    is_named |= text_consume(&folder, target) && (folder.size == 0 || text_is(folder, ".dir"));
  return (is_named ? NAMED : 0) +
         (text_equal(link->project, compiled->project) ? IN_SAME_PROJECT : 0) +
         text_dirname(text_slice(link->name, 0, shared_start(link->name, compiled->name))).size;
}

// Where one source was compiled for several targets, a link took the nearest of those modules.
static bool went_into(const Stages *stages, size_t compiled, size_t link) {
  const RemarkModule *modules = stages->all->module_facts.items;
  size_t own = closeness(&modules[link], &modules[compiled]);
  for (size_t other = stages->namesakes[compiled]; other != compiled;
       other = stages->namesakes[other])
    if (other == link ||
        (!modules[other].has_machine_code && closeness(&modules[link], &modules[other]) > own))
      return false;
  return true;
}

// Whether a later stage of the loop's own build has judged one of the same history.
static bool is_judged_later(const Stages *stages, size_t number, Scope scope, Stage least) {
  const Loop *loops = stages->all->loops.items;
  const History *history = &stages->histories[stages->links[number][scope].history];
  for (size_t other = history->last_judged >= least ? history->newest : 0; other;
       other = stages->links[other - 1][scope].older) {
    const Loop *later = &loops[other - 1];
    if (is_judged(later) && stage_of(stages->all, later) >= least &&
        went_into(stages, loops[number].module, later->module))
      return true;
  }
  return false;
}

// The loop as an earlier stage of its own build transformed it, or NULL.
static const Loop *transformed_before(const Stages *stages, size_t number, Scope scope) {
  const Loop *loops = stages->all->loops.items;
  const History *history = &stages->histories[stages->links[number][scope].history];
  const Loop *first = NULL;
  for (size_t other = history->first_transformed ? history->newest : 0; other;
       other = stages->links[other - 1][scope].older) {
    const Loop *earlier = &loops[other - 1];
    if (is_transformed(earlier) && stage_of(stages->all, earlier) == STAGE_BITCODE &&
        went_into(stages, earlier->module, loops[number].module))
      first = earlier;
  }
  return first;
}

// Skipping a loop that was transformed before, here or in a callee since inlined, is no news.
static bool skip_is_news(const Stages *stages, size_t number, Stage stage) {
  const Link *links = stages->links[number];
  const Loop *transformed = stages->histories[links[IN_ANY_FUNCTION].history].first_transformed;
  if (transformed && stage_of(stages->all, transformed) < stage)
    return false;
  for (Scope scope = IN_PROJECT; stage != STAGE_MACHINE_CODE && scope <= IN_ANY_PROJECT; scope++) {
    const History *history = &stages->histories[links[scope].history];
    if (history->last_judged > stage || history->last_skipped > stage)
      return false;
  }
  return true;
}

static Standing settle(const Stages *stages, size_t number) {
  const Loop *loop = &stages->all->loops.items[number];
  Stage stage = stage_of(stages->all, loop);
  Standing standing = {0};
  // Only a compiler that left code generation to the linker can be overridden. The linker may have
  // judged the loop only in other functions, if this one was inlined or dropped.
  standing.is_overridden =
      stage == STAGE_BITCODE &&
      (is_judged_later(stages, number, IN_PROJECT, STAGE_MACHINE_CODE) ||
       is_judged_later(stages, number, is_transformed(loop) ? IN_ANY_PROJECT : IN_ANY_FUNCTION,
                       STAGE_LINK));
  if (!is_judged(loop) && skip_is_news(stages, number, stage))
    standing.own[DECISION_SKIPPED] = &loop->copies[DECISION_SKIPPED];
  if (!is_judged(loop) || standing.is_overridden)
    return standing;
  for (LoopEvent decision = 0; decision < DECISION_SKIPPED; decision++)
    standing.own[decision] = &loop->copies[decision];
  // Full LTO vectorizes when compiling too. The linker skips those copies, and they stay as they
  // are.
  const Loop *earlier = NULL;
  if (loop->copies[DECISION_SKIPPED].count && stage != STAGE_BITCODE &&
      ((earlier = transformed_before(stages, number, IN_PROJECT)) ||
       (stage == STAGE_LINK && (earlier = transformed_before(stages, number, IN_ANY_PROJECT))))) {
    standing.inherited[DECISION_VECTORIZED] = &earlier->copies[DECISION_VECTORIZED];
    standing.inherited[DECISION_INTERLEAVED] = &earlier->copies[DECISION_INTERLEAVED];
  }
  return standing;
}

static bool ring_namesakes(const Loops *all, size_t *namesakes, Error *error) {
  SCOPED(interner_free) Interner names = {0};
  SCOPED(array_free) ARRAY(size_t) firsts = {0};
  for (size_t i = 0, name = 0; i < all->module_facts.count; i++) {
    namesakes[i] = i;
    if (!interner_add(&names, text_basename(all->module_facts.items[i].name), &name, error) ||
        (name >= firsts.count && !ARRAY_PUSH(&firsts, i, error)))
      return false;
    namesakes[i] = namesakes[firsts.items[name]];
    namesakes[firsts.items[name]] = i;
  }
  return true;
}

Standing *loops_settle(const Loops *all, Arena *arena, Error *error) {
  SCOPED(histories_free) Histories histories = {0};
  size_t count = all->loops.count;
  Standing *standings = ARENA_NEW(arena, Standing, count, error);
  Stages stages = {all, .links = arena_allocate(arena, count, sizeof *stages.links, error),
                   .namesakes = ARENA_NEW(arena, size_t, all->module_facts.count, error)};
  if (!standings || !stages.links || !stages.namesakes ||
      !ring_namesakes(all, stages.namesakes, error))
    return NULL;
  for (size_t i = 0; i < count; i++)
    for (Scope scope = 0; scope < SCOPE_COUNT; scope++) {
      Link *link = &stages.links[i][scope];
      if (!find_history(&histories, &all->loops.items[i], scope, &link->history, error))
        return NULL;
      History *history = &histories.items.items[link->history];
      record(all, &all->loops.items[i], scope, history);
      link->older = history->newest;
      history->newest = i + 1;
    }
  stages.histories = histories.items.items;
  for (size_t i = 0; i < count; i++)
    standings[i] = settle(&stages, i);
  return standings;
}
