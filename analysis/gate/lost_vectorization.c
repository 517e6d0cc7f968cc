// Code that was vectorized is still there, and is not. Remarks are heard first, since they give the
// reason; machine code can overrule them, and finds what they leave out.
#include "analysis/gate/anchors.h"
#include "analysis/gate/check.h"
#include "analysis/names/demangle.h"

#include <inttypes.h>

typedef struct {
  Check *check;
  const Builds *remarks;
  const Builds *code;
  bool *has_failed; // For each function of the head's remarks.
} Search;

// Both must have changed: a copy that was deleted, or a new scalar one, is no loss.
static bool is_loss(int64_t base_vectorized, int64_t base_scalar, int64_t vectorized,
                    int64_t scalar) {
  return vectorized < base_vectorized && scalar > base_scalar;
}

static const SourceLoop *partner_of(const Builds *builds, const SourceLoop *head) {
  size_t partner = builds->loop_pairs.partner[SIDE_HEAD][head - builds->of[SIDE_HEAD].loops.items];
  return partner == NO_PARTNER ? NULL : builds_loop(builds, SIDE_BASE, partner);
}

static Match match_of(const Builds *builds, const SourceLoop *head) {
  return builds->matches[head - builds->of[SIDE_HEAD].loops.items];
}

static bool report(Check *check, const SourceLoop *head, int64_t lost, FindingKind kind,
                   Text reason) {
  if (!scope_covers(check, SIDE_HEAD, head->location))
    return false;
  Finding finding = {check->rule, location_of_loop(head), (double)lost, .reason = reason,
                     .kind = kind};
  if (kind == FINDING_GAIN)
    verdict_find(check->verdict, finding, "the loop is now vectorized");
  else if (kind == FINDING_POSSIBLE)
    verdict_find(check->verdict, finding, "the loop is not vectorized, and may be one that was");
  else if (head->vectorized)
    verdict_find(check->verdict, finding,
                 "the loop is no longer vectorized in %" PRId64 " of its %" PRId64 " copies",
                 head->scalar, head->scalar + head->vectorized);
  else
    verdict_find(check->verdict, finding, "the loop is no longer vectorized");
  return kind != FINDING_GAIN;
}

// A compiler gives its vector loop a scalar one for the remainder, and a remark. A loop that a
// person wrote has neither, and the old loop may stay behind it to do the last few elements.
static bool gained_loop_by_hand(const Search *search, const Function *code) {
  for (size_t i = 0; i < code->loop_count; i++) {
    const SourceLoop *loop = builds_loop(search->code, SIDE_HEAD, code->first_loop + i);
    if (loop->vectorized && loop->location.line && !loop->has_remainder &&
        !partner_of(search->code, loop) && !twin_loop(search->remarks, SIDE_HEAD, code, loop, true))
      return true;
  }
  return false;
}

static bool code_denies_loss(const Search *search, const Function *function,
                             const SourceLoop *loop) {
  if (!is_seen_in_code(search->check->witnesses, SIDE_HEAD, function, HAS_LOOPS) ||
      loop->has_refused_pragma)
    return false;
  const Function *head = function->twin;
  const Function *base = builds_partner(search->code, SIDE_HEAD, head);
  bool has_scalar_loop = twin_loop(search->code, SIDE_HEAD, function, loop, false);
  if (!has_scalar_loop && twin_loop(search->code, SIDE_HEAD, function, loop, true))
    return true;
  // The loop may have been unrolled and vectorized as straight code.
  return gained_loop_by_hand(search, head) ||
         (!has_scalar_loop && head->code.arithmetic > 0 &&
          (head->scalar == 0 || head->has_unlocated_loops) &&
          head->vectorized >= base->vectorized && (head->scalar <= base->scalar));
}

// Remarks alone cannot tell whether such a loop is any slower.
static bool may_be_packed_anyway(const SourceLoop *loop) {
  return loop->has_slp || text_contains(loop->reasons, TEXT("return type cannot be vectorized"));
}

// Without its source, a vector loop's partner is chosen because it is vectorized too. If the loop
// that took its place in the order is scalar, that may be the same loop instead.
static bool may_have_been_passed_over(const Builds *builds, const Function *base,
                                      const Function *head, size_t rank) {
  if (rank >= base->loop_count ||
      !builds_loop(builds, SIDE_BASE, base->first_loop + rank)->vectorized)
    return false;
  const SourceLoop *loop = builds_loop(builds, SIDE_HEAD, head->first_loop + rank);
  size_t chosen = builds->loop_pairs.partner[SIDE_BASE][base->first_loop + rank];
  return loop->scalar && !loop->vectorized && match_of(builds, loop) != MATCH_SURE &&
         chosen != NO_PARTNER && chosen != head->first_loop + rank &&
         builds->matches[chosen] != MATCH_SURE &&
         anchors_allow(builds, builds_loop(builds, SIDE_BASE, base->first_loop + rank), loop);
}

// How many vectorized copies the loop has lost; below 0 if it has gained some.
static int64_t lost_copies(const Builds *builds, const Function *function, const SourceLoop *head) {
  const Function *before = builds_partner(builds, SIDE_HEAD, function);
  const SourceLoop *base = partner_of(builds, head);
  if (function->has_unlocated_loops || (before && before->has_unlocated_loops))
    return before && head->scalar &&
                   is_loss(before->vectorized, before->scalar, function->vectorized,
                           function->scalar)
               ? before->vectorized - function->vectorized
               : 0;
  if (!base || !(is_loss(base->vectorized, base->scalar, head->vectorized, head->scalar) ||
                 is_loss(head->vectorized, head->scalar, base->vectorized, base->scalar)))
    return 0;
  return base->vectorized - head->vectorized;
}

static bool had_refused_pragma(const Builds *remarks, const Function *function,
                               const SourceLoop *head) {
  const Function *before = builds_partner(remarks, SIDE_HEAD, function);
  const SourceLoop *base = partner_of(remarks, head);
  bool had = base && base->has_refused_pragma;
  for (size_t i = 0; !base && before && i < before->loop_count; i++)
    had |= builds_loop(remarks, SIDE_BASE, before->first_loop + i)->has_refused_pragma;
  return had || !before;
}

static void judge_remarked_loop(Search *search, const Function *function, size_t rank) {
  Check *check = search->check;
  const SourceLoop *head = builds_loop(search->remarks, SIDE_HEAD, function->first_loop + rank);
  const Function *before = builds_partner(search->remarks, SIDE_HEAD, function);
  bool has_code = is_seen_in_code(check->witnesses, SIDE_HEAD, function, HAS_LOOPS);
  bool is_doubtful = match_of(search->remarks, head) == MATCH_DOUBTFUL;
  int64_t lost = lost_copies(search->remarks, function, head);
  if (lost < 0 && !is_doubtful && !has_code)
    report(check, head, -lost, FINDING_GAIN, TEXT(""));
  else if (lost > 0 && !code_denies_loss(search, function, head))
    search->has_failed[head->function] |=
        report(check, head, lost,
               is_doubtful || (!has_code && may_be_packed_anyway(head)) ? FINDING_POSSIBLE
                                                                        : FINDING_SURE,
               head->reasons) &&
        !is_doubtful;
  else if (head->has_refused_pragma && !had_refused_pragma(search->remarks, function, head) &&
           scope_covers(check, SIDE_HEAD, head->location))
    verdict_find(check->verdict,
                 (Finding){check->rule, location_of_loop(head), 1, .reason = head->reasons,
                           .kind = FINDING_POSSIBLE},
                 "a pragma asks for the loop to be vectorized, and is now refused");
  else if (before && !has_code &&
           may_have_been_passed_over(search->remarks, before, function, rank) &&
           scope_covers(check, SIDE_HEAD, head->location))
    verdict_warning(check->verdict,
                    "in %s, the scalar loop at line %" PRIu64
                    " stands where a vectorized one did. Send the objects or the sources to tell "
                    "whether it is the same loop",
                    verdict_readable(check->verdict, head->location.symbol).data,
                    head->location.line);
}

static bool report_in_code(Search *search, const Function *function, const SourceLoop *head,
                           FindingKind kind) {
  const SourceLoop *remarked = twin_loop(search->remarks, SIDE_HEAD, function, head, false);
  // A remark at this line has had its say.
  if (remarked && function->twin && kind == FINDING_POSSIBLE &&
      lost_copies(search->remarks, function->twin, remarked) > 0)
    return true;
  return report(search->check, head, 1, kind, remarked ? remarked->reasons : TEXT(""));
}

static bool has_new_scalar_loop(const Builds *code, const Function *base, const Function *head) {
  uint64_t difference = 0;
  for (size_t i = 0; i < base->loop_count; i++)
    difference += builds_loop(code, SIDE_BASE, base->first_loop + i)->scalar_shape;
  for (size_t i = 0; i < head->loop_count; i++)
    difference -= builds_loop(code, SIDE_HEAD, head->first_loop + i)->scalar_shape;
  return head->scalar >= base->scalar && difference != 0;
}

// Without lines there are only counts. A vector loop that is deleted takes its remainder with it.
static bool judge_loop_counts(Search *search, const Function *base, const Function *head) {
  if (head->vectorized >= base->vectorized || head->scalar == 0 ||
      !has_new_scalar_loop(search->code, base, head) ||
      head->code.arithmetic >= base->code.arithmetic + !base->code.arithmetic)
    return false;
  if (head->twin && base->twin && (head->twin->evidence & HAS_LOOPS) &&
      head->twin->vectorized >= base->twin->vectorized && head->twin->vectorized)
    return false;
  bool is_sure = !head->is_doubtful && base->code.arithmetic > 0 &&
                 (head->vectorized == 0 || head->scalar > base->scalar);
  SourceLoop loop = {head->location, .own_file = head->location.file,
                     .own_line = head->location.line};
  return report(search->check, &loop, base->vectorized - head->vectorized,
                is_sure ? FINDING_SURE : FINDING_POSSIBLE, TEXT(""));
}

static bool judge_machine_loop(Search *search, const Function *function, size_t rank) {
  const SourceLoop *head = builds_loop(search->code, SIDE_HEAD, function->first_loop + rank);
  const Function *before = builds_partner(search->code, SIDE_HEAD, function);
  const SourceLoop *base = partner_of(search->code, head);
  Match match = match_of(search->code, head);
  if (base && head->vectorized && base->scalar && match != MATCH_DOUBTFUL)
    return report(search->check, head, 1, FINDING_GAIN, TEXT(""));
  // A vector loop that was unrolled until nothing of it is left still has its remainder.
  if (!head->scalar || (twin_loop(search->remarks, SIDE_HEAD, function, head, true) &&
                        !twin_loop(search->remarks, SIDE_HEAD, function, head, false)))
    return false;
  if (!base || !base->vectorized)
    return before && may_have_been_passed_over(search->code, before, function, rank) &&
           report_in_code(search, function, head, FINDING_POSSIBLE);
  if (gained_loop_by_hand(search, function))
    return !function->twin && report_in_code(search, function, head, FINDING_POSSIBLE);
  // If the vectorizer told of both builds' loops and saw no loss, a position alone proves little.
  bool is_disputed = match == MATCH_BY_POSITION && function->twin && before && before->twin &&
                     (function->twin->evidence & before->twin->evidence & HAS_LOOPS);
  return report_in_code(search, function, head,
                        match == MATCH_DOUBTFUL || is_disputed ? FINDING_POSSIBLE : FINDING_SURE);
}

static void judge_machine_code(Search *search, const Function *head) {
  const Function *base = builds_partner(search->code, SIDE_HEAD, head);
  if ((base && !judged_partner(search->code, head, HAS_LOOPS)) || (!base && head->is_copy) ||
      (head->twin &&
       search->has_failed[head->twin - search->remarks->of[SIDE_HEAD].functions.items]))
    return;
  bool has_loss = false;
  if (base && (base->has_unlocated_loops || head->has_unlocated_loops))
    has_loss = judge_loop_counts(search, base, head);
  else
    for (size_t i = 0; i < head->loop_count; i++)
      has_loss |= judge_machine_loop(search, head, i);
  if (base && !has_loss)
    judge_straight_code(search->check, base, head);
}

// An optimized build with no vectorizer remarks has no loops, unless rustc has dropped them.
static bool has_no_loops(const Build *build) {
  unsigned evidence = build->evidence;
  return !(evidence & HAS_LOOPS) && (evidence & (HAS_OPTIMIZER | HAS_CALLS)) &&
         !(build->functions.count && is_rust_symbol(build->functions.items[0].location.symbol));
}

bool check_lost_vectorization(Check *check, Error *error) {
  const Build *remarks = check->witnesses->remarks.of;
  const Build *code = check->witnesses->code.of;
  Search search = {
      check, &check->witnesses->remarks, &check->witnesses->code,
      ARENA_NEW(&check->verdict->arena, bool, remarks[SIDE_HEAD].functions.count, error)};
  if (!search.has_failed)
    return false;
  check_set_judged(check,
                   evidence_compare(check, HAS_LOOPS) ||
                       (has_no_loops(&remarks[SIDE_BASE]) && remarks[SIDE_HEAD].modules.count));
  for (size_t i = 0; i < remarks[SIDE_HEAD].functions.count; i++)
    for (size_t rank = 0; rank < remarks[SIDE_HEAD].functions.items[i].loop_count; rank++)
      judge_remarked_loop(&search, &remarks[SIDE_HEAD].functions.items[i], rank);
  for (size_t i = 0; i < code[SIDE_HEAD].functions.count; i++)
    judge_machine_code(&search, &code[SIDE_HEAD].functions.items[i]);
  scope_offer_head(check);
  scope_report(check, "function");
  return true;
}
