// Each loop, whether it was vectorized, why not, and what to do about it.
#include "analysis/stats/remarks/loops.h"

#include "analysis/stats/analysis.h"
#include "analysis/stats/remarks/loop_advice.h"
#include "analysis/stats/remarks/loop_decisions.h"
#include "analysis/stats/remarks/walk.h"

static const Column columns[LOOP_ROW_SIZE] = {
    ORIGIN_COLUMNS,
    FUNCTION_COLUMN(IN_NAME, "The function that holds the loop after inlining"),
    LOCATION_COLUMNS("the loop"),
    COLUMN("copies", INTEGER, SUM,
           "How often inlining and other passes put it in the function. It is 0 for a loop that "
           "was gone before the vectorizer ran"),
    COLUMN("vectorized_copies", INTEGER, SUM,
           "The copies that were vectorized; one that was only interleaved is not"),
    COLUMN("width", INTEGER, MAX,
           "The most elements in a vector, or 0. With scalable vectors it is N of vscale x N"),
    COLUMN("interleave", INTEGER, MAX, "The greatest interleave count, or 0"),
    COLUMN("hotness", UNSIGNED, MAX, "How often the hottest copy ran; null without a profile"),
    COLUMN_AS(EXPLANATION, SENTENCE, "reasons", TEXT, SAME,
              "Why copies were not vectorized, with the places to blame, separated by semicolons"),
    COLUMN_AS(EXPLANATION, SENTENCE, "advice", TEXT, SAME, "What to try, in the loop's language"),
    COLUMN("how", TEXT, SAME,
           "What became of it: loop if a copy was vectorized, slp if its straight code was, "
           "unrolled if no loop is left, idiom if it became a call such as memset, or else none"),
    COLUMN("pragma_refused", BOOLEAN, SUM, "Whether a pragma asked in vain for vectorization"),
    COLUMN_AS(EXPLANATION, OTHER, "user_file", TEXT, SAME,
              "For a loop in a library's code, the first file of your own that uses it here; null "
              "unless the job has the object with its DWARF, or the bitcode"),
    COLUMN_AS(EXPLANATION, OTHER, "user_line", UNSIGNED, SAME, "The line in that file"),
};

// Any other filter would part decisions from their reasons.
static const Parameter parameters[] = {REMARK_TEXT_FILTER("function", "whose function's symbol")};

static bool map(Mapping *mapping, Error *error) {
  if (KIND_BIT(mapping->input->kind) & READS_REMARKS)
    return loop_events_map(mapping, mapping->settings, NULL, error);
  loop_uses_map(mapping);
  return true;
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
  row[LOOP_COPIES].integer += copies->count;
  row[LOOP_WIDTH].integer =
      (int64_t)larger((uint64_t)row[LOOP_WIDTH].integer, (uint64_t)copies->width);
  row[LOOP_INTERLEAVE].integer =
      (int64_t)larger((uint64_t)row[LOOP_INTERLEAVE].integer, (uint64_t)copies->interleave);
  if (decision == DECISION_VECTORIZED) {
    row[LOOP_VECTORIZED].integer += copies->count;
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

static const char *how_of(const Loop *loop, const Value *row) {
  if (row[LOOP_VECTORIZED].integer)
    return "loop";
  if (loop->has_slp)
    return "slp";
  if (row[LOOP_COPIES].integer)
    return "none";
  return loop->is_idiom ? "idiom" : "unrolled";
}

static bool visit_loop(Loops *all, const Loop *loop, const Standing *standing, LoopVisitor *visit,
                       void *context, Error *error) {
  SCOPED(explanation_free) Explanation explanation = {0};
  Value row[LOOP_ROW_SIZE] = {[LOOP_HOTNESS] = loop->hotness};
  memcpy(row, loop->name, sizeof loop->name);
  for (unsigned decision = 0; decision < DECISION_COUNT; decision++)
    if (!add_copies(row, &explanation, standing->own[decision], decision, error) ||
        !add_copies(row, &explanation, standing->inherited[decision], decision, error))
      return false;
  if (row[LOOP_COPIES].integer == 0 &&
      (standing->is_overridden || !(loop->is_unrolled || loop->is_idiom)))
    return true;
  const NotedLine *use = NULL;
  if (!loops_find_use(all, loop, &use, error))
    return false;
  const Value *file = &row[EVENT_FILE];
  row[LOOP_HOW] = value_string(how_of(loop, row));
  if (!text_is(row[LOOP_HOW].text, "slp"))
    advice_append(&explanation.advice, explanation.obstacles, row[EVENT_FUNCTION].text,
                  file->is_null ? TEXT("") : file->text);
  row[LOOP_PRAGMA_REFUSED] = value_integer(loop->has_refused_pragma);
  row[LOOP_USER_FILE] = use ? value_text(use->user_file) : value_null();
  row[LOOP_USER_LINE] = use ? value_unsigned(use->user_line) : value_null();
  row[LOOP_REASONS] = value_text(buffer_text(&explanation.reasons));
  row[LOOP_ADVICE] = value_text(buffer_text(&explanation.advice));
  return buffer_check(&explanation.reasons, error) && buffer_check(&explanation.advice, error) &&
         visit(context, row, error);
}

static void warn_of_missing_evidence(Finishing *finishing, const Loops *all) {
  const RemarkFilter *filter = finishing->settings;
  remarks_warn(finishing, filter);
  bool has_decision = false;
  for (size_t i = 0; i < all->loops.count; i++)
    for (unsigned decision = 0; decision < DECISION_COUNT; decision++)
      has_decision |= all->loops.items[i].copies[decision].count > 0;
  if (!has_decision)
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

bool loops_visit(Finishing *finishing, LoopVisitor *visit, void *context, Error *error) {
  SCOPED(loops_free) Loops all = {0};
  if (!loops_gather(finishing, &all, error) || !loops_join_lines(&all, error))
    return false;
  const Standing *standings = loops_settle(&all, finishing->arena, error);
  if (!standings)
    return false;
  for (size_t i = 0; i < all.loops.count; i++)
    if (!visit_loop(&all, &all.loops.items[i], &standings[i], visit, context, error))
      return false;
  warn_of_missing_evidence(finishing, &all);
  return true;
}

static bool write_loop(void *finishing, const Value *row, UNUSED Error *error) {
  finish_row(finishing, row);
  return true;
}

static bool finish(Finishing *finishing, Error *error) {
  return loops_visit(finishing, write_loop, finishing, error);
}

ANALYSIS(loops) = {
    .name = "loops",
    .version = 2,
    .is_automatic = true,
    .help = "A row for each innermost source loop in each function, and each whose pragma was "
            "refused: whether it was vectorized, why not, and what to try. A link's verdicts "
            "override those from compiling its own modules.",
    .parameters = PARAMETERS_OF(parameters),
    .marks_sources = true,
    .columns = SCHEMA_OF(columns),
    .mapped_columns = SCHEMA_OF(loop_event_columns),
    .plan = {.reads = READS_REMARKS,
             .consults = KIND_BIT(KIND_OBJECT) | KIND_BIT(KIND_BITCODE),
             .cost = 1,
             .prepare = remark_filter_as_settings},
    .map = map,
    .finish = finish,
};
