// Each loop, whether it was vectorized, why not, and what to do about it.
#include "analysis/stats/analysis.h"
#include "analysis/stats/remarks/loop_advice.h"
#include "analysis/stats/remarks/loop_decisions.h"
#include "analysis/stats/remarks/walk.h"

enum { COPIES = EVENT_KIND, VECTORIZED, WIDTH, INTERLEAVE, HOTNESS, REASONS, ADVICE, ROW_SIZE };
static const Column columns[ROW_SIZE] = {
    ORIGIN_COLUMNS,
    FUNCTION_COLUMN(IN_NAME, "The function that holds the loop after inlining"),
    LOCATION_COLUMNS("the loop"),
    COLUMN("copies", INTEGER, SUM, "How often inlining and other passes put it in the function"),
    COLUMN("vectorized_copies", INTEGER, SUM,
           "The copies that were vectorized; one that was only interleaved is not"),
    COLUMN("width", INTEGER, MAX,
           "The most elements in a vector, or 0. With scalable vectors it is N of vscale x N"),
    COLUMN("interleave", INTEGER, MAX, "The greatest interleave count, or 0"),
    COLUMN("hotness", UNSIGNED, MAX, "How often the hottest copy ran; null without a profile"),
    COLUMN_AS(EXPLANATION, SENTENCE, "reasons", TEXT, SAME,
              "Why copies were not vectorized, with the places to blame, separated by semicolons"),
    COLUMN_AS(EXPLANATION, SENTENCE, "advice", TEXT, SAME, "What to try, in the loop's language"),
};

// Any other filter would part decisions from their reasons.
static const Parameter parameters[] = {REMARK_TEXT_FILTER("function", "whose function's symbol")};

static bool map(Mapping *mapping, Error *error) {
  return loop_events_map(mapping, mapping->settings, error);
}

typedef struct {
  Interner given; // The messages, since copies with different decisions can share one.
  Obstacles obstacles;
  Buffer reasons;
  Buffer advice;
} Explanation;

static void explanation_free(Explanation *explanation) {
  interner_free(&explanation->given);
  buffer_free(&explanation->reasons);
  buffer_free(&explanation->advice);
}

static bool explain(Explanation *explanation, const Reason *reason, Error *error) {
  size_t known = explanation->given.keys.count;
  size_t number = 0;
  if (!interner_add(&explanation->given, reason->message, &number, error))
    return false;
  if (number < known)
    return true;
  explanation->obstacles |= obstacle_of(reason->name, reason->message);
  Buffer *out = &explanation->reasons;
  if (out->size)
    buffer_append(out, TEXT("; "));
  buffer_append(out, reason->message);
  for (size_t i = 0; i < reason->place_count; i++) {
    buffer_append(out, i ? TEXT(", ") : TEXT(" ("));
    buffer_append(out, reason->places[i]);
  }
  if (reason->place_count)
    buffer_append(out, reason->has_more_places ? TEXT(" and more)") : TEXT(")"));
  return true;
}

static bool add_copies(Value *row, Explanation *explanation, const Copies *copies,
                       LoopEvent decision, Error *error) {
  if (!copies || copies->count == 0)
    return true;
  row[COPIES].integer += copies->count;
  row[WIDTH].integer = (int64_t)larger((uint64_t)row[WIDTH].integer, (uint64_t)copies->width);
  row[INTERLEAVE].integer =
      (int64_t)larger((uint64_t)row[INTERLEAVE].integer, (uint64_t)copies->interleave);
  if (decision == DECISION_VECTORIZED) {
    row[VECTORIZED].integer += copies->count;
    return true;
  }
  if (copies->reasons.count == 0)
    return explain(explanation, &(Reason){TEXT(""), .message = TEXT("the compiler gave no reason")},
                   error);
  for (size_t i = 0; i < copies->reasons.count; i++)
    if (!explain(explanation, &copies->reasons.items[i], error))
      return false;
  return true;
}

static bool write_loop(Finishing *finishing, const Loop *loop, const Standing *standing,
                       Error *error) {
  SCOPED(explanation_free) Explanation explanation = {0};
  Value row[ROW_SIZE] = {[HOTNESS] = loop->hotness};
  memcpy(row, loop->name, sizeof loop->name);
  for (unsigned decision = 0; decision < DECISION_COUNT; decision++)
    if (!add_copies(row, &explanation, standing->own[decision], decision, error) ||
        !add_copies(row, &explanation, standing->inherited[decision], decision, error))
      return false;
  if (row[COPIES].integer == 0)
    return true;
  const Value *file = &row[EVENT_FILE];
  advice_append(&explanation.advice, explanation.obstacles, row[EVENT_FUNCTION].text,
                file->is_null ? TEXT("") : file->text);
  row[REASONS] = value_text(buffer_text(&explanation.reasons));
  row[ADVICE] = value_text(buffer_text(&explanation.advice));
  finish_row(finishing, row);
  return buffer_check(&explanation.reasons, error) && buffer_check(&explanation.advice, error);
}

static void warn_of_missing_evidence(Finishing *finishing, const Loops *all) {
  const RemarkFilter *filter = finishing->settings;
  remarks_warn(finishing, filter);
  if (all->loops.count == 0)
    finish_warning(finishing,
                   "there are no vectorizer remarks%s%s. If the code has loops: clang needs -O2 "
                   "-fsave-optimization-record, and with -flto needs it when linking too; rustc "
                   "needs -Copt-level=3 -Cremark=all -Ccodegen-units=1, and no thin LTO",
                   filter->description ? " for " : "",
                   filter->description ? filter->description : "");
  for (size_t i = 0; i < all->loops.count; i++)
    if (all->loops.items[i].name[EVENT_FILE].is_null) {
      finish_warning(finishing, "some loops have no location, so those of a function share a row; "
                                "clang needs -gline-tables-only, and rustc -Cdebuginfo=1");
      break;
    }
}

static bool finish(Finishing *finishing, Error *error) {
  SCOPED(loops_free) Loops all = {0};
  if (!loops_gather(finishing, &all, error))
    return false;
  const Standing *standings = loops_settle(&all, finishing->arena, error);
  if (!standings)
    return false;
  for (size_t i = 0; i < all.loops.count; i++)
    if (!write_loop(finishing, &all.loops.items[i], &standings[i], error))
      return false;
  warn_of_missing_evidence(finishing, &all);
  return true;
}

ANALYSIS(loops) = {
    .name = "loops",
    .version = 1,
    .help = "A row for each innermost source loop in each function: whether it was vectorized, "
            "why not, and what to try. Link-time verdicts override compile-time ones.",
    .parameters = PARAMETERS_OF(parameters),
    .marks_sources = true,
    .columns = SCHEMA_OF(columns),
    .mapped_columns = SCHEMA_OF(loop_event_columns),
    .plan = {.reads = READS_REMARKS, .cost = 1, .prepare = remark_filter_as_settings},
    .map = map,
    .finish = finish,
};
