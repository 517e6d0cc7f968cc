// Where a run's work is, joined to what the optimizer said of those places.
//
// The mapped rows are the events of `loops`, with four more kinds.
#include "analysis/stats/profile/report.h"
#include "analysis/stats/remarks/loops.h"
#include "analysis/stats/remarks/walk.h"

#include <math.h>

enum {
  EVENT_OF_LOOP_WORK = FIRST_FOREIGN_EVENT,
  EVENT_OF_CALLS,
  EVENT_OF_STRAIGHT_WORK, // What a function did outside its loops. Only its name places it.
  EVENT_OF_REFUSED_CALL,
  EVENT_OF_SPILLS,
};
// What these kinds keep in an event's cells. EVENT_NAME is the callee.
enum {
  EVENT_OPS = EVENT_WIDTH,
  EVENT_SPILLS = EVENT_WIDTH,
  EVENT_TRAITS = EVENT_INTERLEAVE,
  EVENT_RUNS = EVENT_HOTNESS
};
enum { IS_VECTORIZED = 1, IS_INLINED = 2, HAS_INNER_LOOP = 4 };

#define SPILLS_TALLY "spill remarks"

// ---- The map step

static void start_event(Value *event, int kind, Text function, RemarkLocation location) {
  for (size_t i = 0; i < EVENT_SIZE; i++)
    event[i] = type_is_text(loop_event_columns[i].type) ? value_text(TEXT("")) : value_integer(0);
  event[EVENT_KIND] = value_integer(kind);
  event[EVENT_FUNCTION] = value_text(function);
  location_cells(&location, &event[EVENT_FILE]);
}

static RemarkLocation location_of(const ProfileFrame *frame, uint32_t column) {
  return (RemarkLocation){frame->place.file.size > 0, frame->place.file, frame->place.line, column};
}

static void map_event(Mapping *mapping, const Value *event) {
  map_row(mapping, event + ORIGIN_COLUMN_COUNT);
}

typedef struct {
  Value costs[COST_COUNT];
  bool has_inner_loop;
} Work;

static void map_loop(Mapping *mapping, const ProfileLoop *loop, const Work *work) {
  Value event[EVENT_SIZE];
  start_event(event, EVENT_OF_LOOP_WORK, loop->function->function,
              location_of(loop->frame, loop->column));
  event[EVENT_OPS] = work->costs[COST_OPS];
  event[EVENT_RUNS] = value_unsigned(loop->iterations->value);
  event[EVENT_TRAITS].integer = (loop->is_vectorized ? IS_VECTORIZED : 0) |
                                (loop->frame->outer ? IS_INLINED : 0) |
                                (work->has_inner_loop ? HAS_INNER_LOOP : 0);
  map_event(mapping, event);
}

static void map_calls(Mapping *mapping, const ProfileModule *module) {
  for (const ProfileCall *call = module->calls.items;
       call < module->calls.items + module->calls.count; call++) {
    if (!call->counter || call->counter->value == 0 || call->callee.size == 0)
      continue;
    Value event[EVENT_SIZE];
    start_event(event, EVENT_OF_CALLS, call->function->function,
                location_of(call->frame, call->column));
    event[EVENT_NAME] = value_text(call->callee);
    event[EVENT_RUNS] = value_unsigned(call->counter->value);
    map_event(mapping, event);
  }
}

static bool map_module(Mapping *mapping, const ProfileModule *module, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const ProfileLoop *loops = module->loops.items;
  Work *in_loop = ARENA_NEW(&arena, Work, module->loops.count, error);
  Work *straight = ARENA_NEW(&arena, Work, module->functions.count, error);
  if (!in_loop || !straight)
    return false;
  for (const ProfilePart *part = module->parts.items;
       part < module->parts.items + module->parts.count; part++) {
    Work *work = part->loop ? &in_loop[part->loop - loops] : &straight[part->counter->function];
    if (!costs_add(work->costs, part->counter->value, part->tallies, error))
      return false;
  }
  for (size_t i = module->loops.count; i-- > 0;) {
    if (loops[i].outer)
      in_loop[loops[i].outer - loops].has_inner_loop = true;
    if (in_loop[i].costs[COST_OPS].integer > 0)
      map_loop(mapping, &loops[i], &in_loop[i]);
  }
  for (size_t i = 0; i < module->functions.count; i++) {
    Value event[EVENT_SIZE];
    start_event(event, EVENT_OF_STRAIGHT_WORK, module->functions.items[i].function,
                (RemarkLocation){0});
    event[EVENT_OPS] = straight[i].costs[COST_OPS];
    event[EVENT_RUNS] = value_unsigned((uint64_t)straight[i].costs[COST_INVOCATIONS].integer);
    if (event[EVENT_RUNS].natural > 0)
      map_event(mapping, event);
  }
  map_calls(mapping, module);
  return true;
}

static bool map_remark(void *context, const Remark *remark, Error *error) {
  Mapping *mapping = context;
  Value event[EVENT_SIZE];
  if (text_is(remark->pass, "regalloc")) {
    const RemarkArgument *spills = figure_find(remark, "NumSpills");
    map_tally(mapping, SPILLS_TALLY, 1);
    start_event(event, EVENT_OF_SPILLS, remark->function, remark->location);
    if (spills && text_is(remark->name, "LoopSpillReloadCopies") &&
        text_to_integer(spills->value, &event[EVENT_SPILLS].integer))
      map_event(mapping, event);
    return true;
  }
  const RemarkArgument *callee = figure_find(remark, "Callee");
  if (!text_is(remark->pass, "inline") || remark->type != REMARK_MISSED || !callee)
    return true;
  start_event(event, EVENT_OF_REFUSED_CALL, remark->function, remark->location);
  event[EVENT_NAME] = value_text(callee->value);
  event[EVENT_REASON] =
      value_text(inliner_reason(remark, figure_find(remark, "Caller"), &mapping->scratch));
  map_event(mapping, event);
  return buffer_check(&mapping->scratch, error);
}

static bool map(Mapping *mapping, Error *error) {
  if (mapping->input->kind != KIND_PROFILE) {
    map_tally(mapping, CONSULTED_TALLY, mapping->input->begin == 0);
    return loop_events_map(mapping, mapping->settings, map_remark, error);
  }
  const Profile *profile = profile_with(mapping, IRSTAT_TRACK_COUNTS, error);
  for (size_t i = 0; profile && i < profile->count; i++)
    if (!map_module(mapping, &profile->items[i], error))
      return false;
  return profile && tally_operations(mapping, profile, error);
}

// ---- The finish step

enum {
  FUNCTION,
  SOURCE_FILE,
  LINE,
  SPOT_COLUMN,
  KIND,
  PERCENT,
  VECTORIZED,
  INLINED,
  SPILLS,
  OPS,
  RUNS,
  CALLEE,
  REASONS,
  ADVICE,
  WIDTH
};
static const Column columns[WIDTH] = {
    COLUMN_AS(IDENTITY, FUNCTION, "function", SYMBOL, KEY,
              "The function that holds it after inlining"),
    LOCATION_COLUMNS("the loop or the call"),
    COLUMN("kind", TEXT, KEY, "loop or call"),
    COLUMN("percent", REAL, SUM, "The share of ops in all the run's operations"),
    COLUMN("vectorized", BOOLEAN, SUM,
           "Whether most of a loop's operations ran in the vectorizer's code"),
    COLUMN("inlined", BOOLEAN, SUM,
           "Whether the loop was inlined from another function. It is false for a call, as one "
           "that was inlined is a call no more"),
    COLUMN("spills", INTEGER, MAX,
           "The registers that a loop and those within it spill, by the remarks; null if these "
           "tell of none anywhere"),
    COLUMN("ops", INTEGER, SUM,
           "A loop's own operations. For a call, those of its callee outside loops, shared out by "
           "the number of calls"),
    COLUMN("runs", INTEGER, SUM, "The iterations, or the calls"),
    COLUMN_AS(IDENTITY, NAME, "callee", SYMBOL, KEY, "The function that is called"),
    COLUMN_AS(EXPLANATION, SENTENCE, "reasons", PROSE, SAME,
              "Why it was not vectorized or inlined"),
    COLUMN_AS(EXPLANATION, SENTENCE, "advice", TEXT, SAME, "What to try"),
};

// What is known of a loop or a call, or with no place of a function's straight code.
typedef struct {
  Value place[SPOT_COLUMN + 1];
  Text callee;
  double ops, vector_ops, runs;
  int64_t traits, spills;
  bool is_loop, is_call, has_remark;
  Text reasons, advice;
} Spot;

typedef struct {
  Interner keys;
  ARRAY(Spot) spots;
  Buffer key;
  Arena *arena;
} Spots;

static void spots_free(Spots *all) {
  interner_free(&all->keys);
  array_free(&all->spots);
  buffer_free(&all->key);
}

// Remarks and debug info may spell a file's folder differently, so only its own name counts.
static Spot *spot_at(Spots *all, const Value *place, Text callee, Error *error) {
  bool is_placed = !place[SOURCE_FILE].is_null;
  const uint64_t position[] = {is_placed ? place[LINE].natural : 0,
                               is_placed ? place[SPOT_COLUMN].natural : 0};
  const Text parts[] = {place[FUNCTION].text,
                        is_placed ? text_basename(place[SOURCE_FILE].text) : TEXT(""), callee,
                        KEY_OF(position)};
  all->key.size = 0;
  for (size_t i = 0; i < COUNT_OF(parts); i++) {
    buffer_append(&all->key, parts[i]);
    buffer_append_byte(&all->key, '\0');
  }
  size_t number = 0;
  return buffer_check(&all->key, error) &&
                 interner_add(&all->keys, buffer_text(&all->key), &number, error) &&
                 (number < all->spots.count || ARRAY_PUSH(&all->spots, (Spot){0}, error))
             ? &all->spots.items[number]
             : NULL;
}

// A callee that no function can be named keeps these apart from loops that have no place.
static Spot *straight_work_of(Spots *all, Text function, Error *error) {
  return spot_at(all, (Value[]){value_text(function), value_null(), value_null(), value_null()},
                 TEXT("\0"), error);
}

static bool name_spot(Spots *all, Spot *spot, const Value *event, Error *error) {
  if (spot->is_loop || spot->is_call)
    return true;
  memcpy(spot->place, &event[EVENT_FUNCTION], sizeof spot->place);
  spot->callee = event[EVENT_NAME].text;
  spot->is_loop = event[EVENT_KIND].integer == EVENT_OF_LOOP_WORK;
  spot->is_call = !spot->is_loop;
  return arena_keep(all->arena, &spot->place[FUNCTION].text, error) &&
         arena_keep(all->arena, &spot->callee, error) &&
         (spot->place[SOURCE_FILE].is_null ||
          arena_keep(all->arena, &spot->place[SOURCE_FILE].text, error));
}

static bool add_event(Spots *all, const Value *event, Error *error) {
  int64_t kind = event[EVENT_KIND].integer;
  Spot *spot = kind == EVENT_OF_STRAIGHT_WORK
                   ? straight_work_of(all, event[EVENT_FUNCTION].text, error)
                   : spot_at(all, &event[EVENT_FUNCTION], event[EVENT_NAME].text, error);
  if (!spot)
    return false;
  if (kind == EVENT_OF_SPILLS) {
    spot->spills = (int64_t)larger((uint64_t)spot->spills, (uint64_t)event[EVENT_SPILLS].integer);
    return true;
  }
  if (kind == EVENT_OF_REFUSED_CALL) {
    spot->has_remark = true;
    spot->reasons = event[EVENT_REASON].text;
    return arena_keep(all->arena, &spot->reasons, error);
  }
  spot->ops += (double)event[EVENT_OPS].integer;
  spot->vector_ops +=
      event[EVENT_TRAITS].integer & IS_VECTORIZED ? (double)event[EVENT_OPS].integer : 0;
  spot->runs += (double)event[EVENT_RUNS].natural;
  spot->traits |= event[EVENT_TRAITS].integer;
  return kind == EVENT_OF_STRAIGHT_WORK || name_spot(all, spot, event, error);
}

static bool add_verdict(void *context, const Value *loop, Error *error) {
  Spots *all = context;
  Spot *spot = spot_at(all, &loop[EVENT_FUNCTION], TEXT(""), error);
  if (!spot || spot->reasons.size)
    return spot != NULL;
  spot->has_remark = true;
  spot->reasons = loop[LOOP_REASONS].text;
  spot->advice = loop[LOOP_ADVICE].text;
  return arena_keep(all->arena, &spot->reasons, error) &&
         arena_keep(all->arena, &spot->advice, error);
}

static Text advice_on_call(Text reason) {
  static const char *const advice[][2] = {
      {"definition is unavailable", "Define the callee in a header, or link with -flto."},
      {"noinline", "Take the noinline attribute off the callee."},
      {"recursive", "Turn the recursion into a loop."},
      {"too costly",
       "Move the callee's rare paths into a function of their own, or mark it always_inline."}};
  for (size_t i = 0; i < COUNT_OF(advice); i++)
    if (text_contains(reason, text_of(advice[i][0])))
      return text_of(advice[i][1]);
  return TEXT("");
}

static void explain_loop(Spot *spot) {
  if (2 * spot->vector_ops > spot->ops) {
    spot->reasons = spot->advice = TEXT("");
  } else if (spot->traits & IS_VECTORIZED && spot->reasons.size == 0) {
    spot->reasons =
        TEXT("it has vector code, but most of the work ran in the scalar code beside that");
    spot->advice =
        TEXT("Give it more iterations at a time, or mark pointers that cannot overlap restrict.");
  } else if (spot->traits & HAS_INNER_LOOP && spot->reasons.size == 0) {
    spot->reasons = TEXT("it holds other loops, and only innermost loops are vectorized");
  }
}

static Value count_of(double count) {
  return value_integer(count < 0x1p63 ? (int64_t)(count + 0.5) : INT64_MAX);
}

static bool add_row(Finishing *finishing, Groups *rows, Spot spot, Error *error) {
  if (spot.is_loop)
    explain_loop(&spot);
  else
    spot.advice = advice_on_call(spot.reasons);
  bool knows_spills = spot.is_loop && finish_tally(finishing, SPILLS_TALLY) > 0;
  Value row[WIDTH] = {[KIND] = value_string(spot.is_loop ? "loop" : "call"),
                      [PERCENT] = share_of_run(finishing, count_of(spot.ops).integer),
                      [VECTORIZED] = spot.is_loop ? value_integer(2 * spot.vector_ops > spot.ops)
                                                  : value_null(),
                      [INLINED] = value_integer((spot.traits & IS_INLINED) != 0),
                      [SPILLS] = knows_spills ? value_integer(spot.spills) : value_null(),
                      [OPS] = count_of(spot.ops),
                      [RUNS] = count_of(spot.runs),
                      [CALLEE] = spot.is_call ? value_text(spot.callee) : value_null(),
                      [REASONS] = spot.reasons.size ? value_text(spot.reasons) : value_null(),
                      [ADVICE] = spot.advice.size ? value_text(spot.advice) : value_null()};
  memcpy(row, spot.place, sizeof spot.place);
  return groups_add(rows, row, error);
}

static bool write_spots(Finishing *finishing, Spots *all, Error *error) {
  SCOPED(groups_free) Groups rows = {.schema = SCHEMA_OF(columns)};
  size_t unexplained = 0;
  for (size_t i = 0, count = all->spots.count; i < count; i++) {
    Spot spot = all->spots.items[i];
    const Spot *callee = spot.is_call ? straight_work_of(all, spot.callee, error) : NULL;
    if (spot.is_call && !callee)
      return false;
    if (callee)
      spot.ops = callee->runs > 0 ? callee->ops * fmin(spot.runs / callee->runs, 1) : 0;
    if ((!spot.is_loop && !spot.is_call) || spot.ops == 0)
      continue;
    unexplained +=
        spot.is_loop && !spot.has_remark && !(spot.traits & (HAS_INNER_LOOP | IS_VECTORIZED));
    if (!add_row(finishing, &rows, spot, error))
      return false;
  }
  if (unexplained && finish_tally(finishing, CONSULTED_TALLY) > 0)
    finish_warning(finishing,
                   "no remark tells of %zu of the scalar loops that ran. If they are many, the "
                   "remarks are of other sources or flags than the profile",
                   unexplained);
  groups_sort_descending(&rows, OPS);
  finish_groups(finishing, &rows);
  return true;
}

static bool finish(Finishing *finishing, Error *error) {
  SCOPED(spots_free) Spots all = {.arena = finishing->arena};
  for (const Value *event = NULL; (event = finish_next(finishing));)
    if (event[EVENT_KIND].integer >= FIRST_FOREIGN_EVENT && !add_event(&all, event, error))
      return false;
  finish_rewind(finishing);
  if (finish_tally(finishing, CONSULTED_TALLY) == 0)
    finish_warning(finishing, "hotspots has no reasons or advice, since the job has no remarks; "
                              "send those of a build with -fsave-optimization-record too");
  else if (!loops_visit(finishing, add_verdict, &all, error))
    return false;
  return write_spots(finishing, &all, error);
}

ANALYSIS(hotspots) = {
    .name = "hotspots",
    .version = 1,
    .is_automatic = true,
    .help = "The loops and calls in which a run's work is, the most first, with what the remarks "
            "in the same job say of each",
    .columns = SCHEMA_OF(columns),
    .mapped_columns = SCHEMA_OF(loop_event_columns),
    .plan = {.reads = READS_PROFILES,
             .cost = COST_OF_READING_PROFILES,
             .consults = READS_REMARKS,
             .prepare = remark_filter_as_settings},
    .map = map,
    .finish = finish,
};
