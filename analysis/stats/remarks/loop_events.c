#include "analysis/stats/remarks/loop_events.h"

#include "analysis/stats/remarks/walk.h"

const Column loop_event_columns[EVENT_SIZE] = {
    ORIGIN_COLUMNS,
    COLUMN("function", SYMBOL, KEY, "The remark's function"),
    LOCATION_COLUMNS("the remark"),
    COLUMN("kind", INTEGER, KEY, "A LoopEvent"),
    COLUMN("width", INTEGER, MAX, "The vectorization factor, or 0"),
    COLUMN("interleave", INTEGER, MAX, "The interleave count, or 0"),
    COLUMN("hotness", UNSIGNED, MAX, "The remark's hotness"),
    COLUMN("name", TEXT, KEY, "The remark's name"),
    COLUMN("reason", TEXT, KEY, "What it says against vectorizing"),
};

#define REFUSAL TEXT("loop not vectorized")

// The vectorizer gives up on these with no decision. They would be blamed on the next loop.
static const char *const final_reasons[] = {
    "PotentiallyFaultingLoadsNotSupported", "StructCallVectorizationUnsupported",
    "UncountableEarlyExitLoopsDisabled", "UncountableEarlyExitUnsupported", NULL};

// Besides these, a remark is a reason only if it starts with REFUSAL. The rest are notes on
// interleaving, scalable vectors, code size and the like.
static const char *const unmarked_reasons[] = {"VectorizationNotBeneficial", "InvalidCost", NULL};

static const char *const code_generators[] = {"asm-printer", "prologepilog", "prolog-epilog", NULL};

// False for a remark that is neither a reason nor a decision.
static bool classify(const Remark *remark, Text message, LoopEvent *event) {
  Text name = remark->name;
  if (remark->type == REMARK_PASSED) {
    *event = text_is(name, "Vectorized") ? DECISION_VECTORIZED : DECISION_INTERLEAVED;
    return text_is(name, "Vectorized") || text_is(name, "Interleaved");
  }
  if (text_is(name, "AllDisabled"))
    *event = DECISION_SKIPPED;
  else if (remark->type == REMARK_MISSED || text_is_among(name, final_reasons))
    *event = DECISION_REFUSED;
  else
    *event = EVENT_OF_REASON;
  return text_starts_with(message, REFUSAL) || text_is_among(name, unmarked_reasons);
}

// A scalable factor, "vscale x 4", gives its least value.
static Value factor(const Remark *remark, const char *key) {
  for (size_t i = 0; i < remark->argument_count; i++) {
    Text digits = remark->arguments[i].value;
    text_consume(&digits, TEXT("vscale x "));
    int64_t number = 0;
    if (text_is(remark->arguments[i].key, key) && text_to_integer(digits, &number))
      return value_integer(number);
  }
  return value_integer(0);
}

// Takes a sentence off `rest`, without its full stop.
static Text next_sentence(Text *rest) {
  size_t end = 0;
  while (end < rest->size && rest->data[end] != '\n' &&
         (rest->data[end] != '.' ||
          (end + 1 < rest->size && rest->data[end + 1] != ' ' && rest->data[end + 1] != '\n')))
    end++;
  Text sentence = text_trim(text_slice(*rest, 0, end));
  *rest = text_from(*rest, end + 1);
  return sentence;
}

// The message on one line, without LLVM's own advice, which takes every language for C.
static void append_reason(Buffer *reason, Text message) {
  if (text_consume(&message, REFUSAL))
    text_consume(&message, TEXT(":"));
  while (message.size) {
    Text sentence = next_sentence(&message);
    if (sentence.size == 0 || text_contains(sentence, TEXT("#pragma")) ||
        text_starts_with(sentence, TEXT("Try compiling")))
      continue;
    if (reason->size)
      buffer_append(reason, TEXT(". "));
    buffer_append(reason, sentence);
  }
}

typedef struct {
  Mapping *mapping;
  Buffer *reason;
  bool saw_machine_code;
  RemarkVisitor *also;
} Mapper;

static bool map_event(Mapper *mapper, const Remark *remark, LoopEvent event, Error *error) {
  Value row[EVENT_SIZE] = {[EVENT_FUNCTION] = value_text(remark->function),
                           [EVENT_KIND] = value_integer(event),
                           [EVENT_WIDTH] = factor(remark, "VectorizationFactor"),
                           [EVENT_HOTNESS] = remark_hotness(remark),
                           [EVENT_NAME] = value_text(remark->name)};
  location_cells(&remark->location, row + EVENT_FILE);
  mapper->reason->size = 0;
  // MissedDetails only repeats what a pragma asked for, and its InterleaveCount is that wish.
  if (remark->type == REMARK_PASSED)
    row[EVENT_INTERLEAVE] = factor(remark, "InterleaveCount");
  else if (event <= EVENT_OF_REASON && !text_is(remark->name, "MissedDetails"))
    append_reason(mapper->reason, buffer_text(&mapper->mapping->scratch));
  row[EVENT_REASON] = value_text(buffer_text(mapper->reason));
  map_row(mapper->mapping, row + ORIGIN_COLUMN_COUNT);
  return buffer_check(mapper->reason, error);
}

// What other passes did to a loop. False for any other remark.
static bool classify_rewrite(const Remark *remark, LoopEvent *event) {
  if (remark->type == REMARK_FAILURE && text_is(remark->name, "FailedRequestedVectorization"))
    *event = EVENT_OF_REFUSED_PRAGMA;
  else if (remark->type != REMARK_PASSED)
    return false;
  else if (text_is(remark->name, "FullyUnrolled"))
    *event = EVENT_OF_UNROLLING;
  else if (text_is(remark->pass, "slp-vectorizer"))
    *event = EVENT_OF_SLP;
  else if (text_is(remark->pass, "loop-idiom"))
    *event = EVENT_OF_IDIOM;
  else if (text_is(remark->pass, "loop-delete"))
    *event = EVENT_OF_DELETION;
  return *event != EVENT_OF_REASON;
}

static bool visit(void *context, const Remark *remark, Error *error) {
  Mapper *mapper = context;
  if (!mapper->saw_machine_code && text_is_among(remark->pass, code_generators)) {
    mapper->saw_machine_code = true;
    return map_event(mapper, remark, EVENT_OF_MACHINE_CODE, error);
  }
  LoopEvent event = EVENT_OF_REASON;
  if (classify_rewrite(remark, &event))
    return map_event(mapper, remark, event, error);
  // An empty pass makes clang print a remark unasked, which it does where a pragma has failed.
  if (remark->pass.size && !text_is(remark->pass, "loop-vectorize"))
    return true;
  return remark_message(remark, &mapper->mapping->scratch, error) &&
         (!classify(remark, buffer_text(&mapper->mapping->scratch), &event) ||
          map_event(mapper, remark, event, error));
}

static bool visit_with_other(void *context, const Remark *remark, Error *error) {
  const Mapper *mapper = context;
  return visit(context, remark, error) && mapper->also(mapper->mapping, remark, error);
}

bool loop_events_map(Mapping *mapping, const RemarkFilter *filter, RemarkVisitor *also,
                     Error *error) {
  SCOPED(buffer_free) Buffer reason = {0};
  Mapper mapper = {.mapping = mapping, .reason = &reason, .also = also};
  return remarks_walk(mapping, filter, also ? visit_with_other : visit, &mapper, error);
}
