// What was compared, and what either build lacks. Missing evidence is never good news.
#include "analysis/gate/check.h"

#include <inttypes.h>

static const char *const side_names[SIDE_COUNT] = {"base", "head"};

// Remarks also tell of functions that were inlined everywhere, and of those that machine code has.
static bool counts(const Witnesses *witnesses, const Builds *builds, Side side,
                   const Function *function) {
  if (builds == &witnesses->code)
    return !function->is_copy;
  return (!function->twin || !witnesses_compare_code(witnesses, HAS_INSTRUCTIONS)) &&
         ((function->evidence & HAS_MACHINE_CODE) ||
          !((builds->of[side].evidence | witnesses->code.of[side].evidence) & HAS_MACHINE_CODE));
}

static void count_functions(Coverage *coverage, const Witnesses *witnesses, const Builds *builds) {
  for (Side side = 0; side < SIDE_COUNT; side++)
    for (size_t i = 0; i < builds->of[side].functions.count; i++) {
      const Function *function = builds_function(builds, side, i);
      const Function *partner = builds_partner(builds, side, function);
      bool is_counted = counts(witnesses, builds, side, function);
      bool partner_counts = partner && counts(witnesses, builds, !side, partner);
      // Machine code has counted a function whose remarks only one side has a twin for.
      if (partner && builds == &witnesses->remarks && coverage->has_code &&
          (function->twin || partner->twin))
        continue;
      coverage->functions[side] += is_counted || partner_counts;
      bool is_compared = side == SIDE_HEAD && partner && (is_counted || partner_counts);
      coverage->compared += is_compared;
      coverage->doubtful += is_compared && function->is_doubtful;
    }
}

static void require_pairs(Verdict *verdict) {
  const Coverage *coverage = &verdict->coverage;
  int64_t fewer = (int64_t)smaller((uint64_t)coverage->functions[SIDE_BASE],
                                   (uint64_t)coverage->functions[SIDE_HEAD]);
  // One such pair is likely a rename, but many may be the same lines of another project.
  int64_t common = coverage->compared - (coverage->doubtful > 1 ? coverage->doubtful : 0);
  if (2 * common >= fewer)
    return;
  verdict_problem(verdict, NULL,
                  "the builds have %s in common: %" PRId64 " of the base's %" PRId64
                  " and of the head's %" PRId64 ". Check that the baseline is of the same project, "
                  "and that files keep their names within the upload",
                  common ? "few functions" : "no function", common, coverage->functions[SIDE_BASE],
                  coverage->functions[SIDE_HEAD]);
}

static void say_unseen(Verdict *verdict, const char *text) {
  (void)ARRAY_PUSH(&verdict->unseen, text, &verdict->failure);
}

static void list_unseen(Verdict *verdict, const Witnesses *witnesses) {
  const Build *code = witnesses->code.of;
  if (!verdict->coverage.has_code)
    say_unseen(verdict, "Without the objects of both builds, the gate cannot see lost SLP code, "
                        "narrower vectors, lost idioms, or code that has no remarks");
  else if (!witnesses_compare_code(witnesses, HAS_LOOPS))
    say_unseen(verdict, "The objects are not for x86-64 or AArch64, so they show only each "
                        "function's number of instructions");
  else if (!witnesses_compare_code(witnesses, HAS_CALLS))
    say_unseen(verdict, "The objects lack DWARF, so their loops are counted by function, and they "
                        "show no inlining; add -gline-tables-only, -g1 or -Cdebuginfo=1");
  if (verdict->coverage.has_code && !verdict->coverage.has_remarks)
    say_unseen(
        verdict,
        "Without the remarks of both builds, the gate cannot tell why, or see a refused pragma");
  for (Side side = 0; side < SIDE_COUNT; side++)
    if (code[side].functions.count && !code[!side].functions.count && verdict->coverage.has_remarks)
      verdict_warning(verdict,
                      "the %s has no objects and the %s has, so only remarks are compared. Send "
                      "the objects of both",
                      side_names[!side], side_names[side]);
}

static bool writes_remarks(const Module *module) {
  return !module->is_linked && !text_contains(module->name, TEXT("CompilerId")) &&
         (module->producer.size == 0 || text_contains(module->producer, TEXT("lang")) ||
          text_contains(module->producer, TEXT("rustc")));
}

static void warn_of_silent_objects(Verdict *verdict, const Witnesses *witnesses, Side side) {
  const Build *code = &witnesses->code.of[side];
  enum { SILENT = 1, HEARD = 2 };
  uint8_t *states = ARENA_NEW(&verdict->arena, uint8_t, code->modules.count, &verdict->failure);
  if (!states || witnesses->remarks.of[side].modules.count == 0)
    return;
  for (size_t i = 0; i < code->functions.count; i++) {
    const Function *function = &code->functions.items[i];
    states[function->module] |= function->twin || function->is_copy ? HEARD : SILENT;
  }
  const Module *first = NULL;
  size_t count = 0;
  for (size_t i = 0; i < code->modules.count; i++)
    if (states[i] == SILENT && writes_remarks(&code->modules.items[i]) && count++ == 0)
      first = &code->modules.items[i];
  if (first)
    verdict_warning(
        verdict, "%zu of the %s's objects ha%s no remarks where others have, such as %.*s. %s",
        count, side_names[side], count == 1 ? "s" : "ve", TEXT_ARGS(first->name),
        text_contains(first->producer, TEXT("rustc")) || text_contains(first->name, TEXT(".rlib"))
            ? "cargo writes none for a crate that is fresh, so run cargo clean first"
            : "ccache restores no remark file on a hit, so set CCACHE_RECACHE=1");
}

// The files that one build's ThinLTO links wrote, which are numbered from 1 for each link.
typedef struct {
  int64_t written;
  int64_t highest; // The sum over the links.
  int64_t others;  // The files that are no link's.
} ThinFiles;

static ThinFiles count_thin_files(const Table *passes) {
  ThinFiles files = {0};
  Text last = TEXT("");
  Text link = TEXT("");
  uint64_t highest = 0;
  for (size_t i = 0; i < passes->rows.count; i++) {
    Text name = table_identity(passes, passes->rows.items[i]).module;
    if (text_equal(name, last))
      continue;
    last = name;
    Text digits = TEXT("");
    Text rest = text_from_part(name, TEXT(".thin."));
    uint64_t number = 0;
    if (!text_consume(&rest, TEXT(".thin.")) || !text_next(&rest, '.', &digits) ||
        !text_to_unsigned(digits, &number) || number > INT32_MAX) {
      files.others++;
      continue;
    }
    Text stem = text_before_part(name, TEXT(".thin."));
    highest = text_equal(stem, link) ? highest : 0;
    link = stem;
    files.written++;
    files.highest += (int64_t)(larger(highest, number) - highest);
    highest = larger(highest, number);
  }
  return files;
}

static void report_thin_cache(Verdict *verdict, const Witnesses *witnesses) {
  ThinFiles files[SIDE_COUNT];
  for (Side side = 0; side < SIDE_COUNT; side++)
    files[side] = count_thin_files(&witnesses->remarks.of[side].tables[TABLE_PASSES]);
  for (Side side = 0; side < SIDE_COUNT; side++) {
    if (files[side].written == files[side].highest &&
        (files[side].written >= files[!side].written || files[side].others < files[!side].others))
      continue;
    const char *cause =
        "lacks some of the remark files that ThinLTO writes when linking. The linker writes none "
        "for a hit in the ThinLTO cache, so link without that cache";
    if (verdict->coverage.has_code)
      verdict_warning(verdict, "the %s %s to learn why code changed", side_names[side], cause);
    else
      verdict_problem(verdict, NULL, "the %s %s, or send the linked files too", side_names[side],
                      cause);
  }
}

// A function that one build calls, and only the other defines, has lost its file and not its code.
static const Function *first_undefined(const Builds *builds, Side side, Error *error) {
  SCOPED(interner_free) Interner absent = {0};
  SCOPED(array_free) ARRAY(const Function *) functions = {0};
  size_t number = 0;
  for (size_t i = 0; i < builds->of[!side].functions.count; i++) {
    const Function *function = builds_function(builds, !side, i);
    if (builds->modules.pairs.partner[!side][function->module] == NO_PARTNER &&
        !builds_partner(builds, !side, function) &&
        (!interner_add(&absent, function->location.symbol, &number, error) ||
         (number == functions.count && !ARRAY_PUSH(&functions, function, error))))
      return NULL;
  }
  for (size_t i = 0; functions.count && i < builds->of[side].functions.count; i++)
    if (interner_find(&absent, builds_function(builds, side, i)->location.symbol, &number))
      functions.items[number] = NULL;
  for (size_t i = 0; functions.count && i < builds->of[side].calls.count; i++) {
    const CallSite *call = &builds->of[side].calls.items[i];
    if (call->kept && interner_find(&absent, call->callee, &number) && functions.items[number])
      return functions.items[number];
  }
  return NULL;
}

static void report_undefined(Verdict *verdict, const Witnesses *witnesses) {
  bool has_code = verdict->coverage.has_code;
  const Builds *builds = has_code ? &witnesses->code : &witnesses->remarks;
  const Function *old = first_undefined(builds, SIDE_BASE, &verdict->failure);
  // With remarks alone, the rules say this of the head, each within its scope.
  const Function *lost = has_code ? first_undefined(builds, SIDE_HEAD, &verdict->failure) : NULL;
  if (old)
    verdict_warning(
        verdict,
        "the base calls %s, and lacks %.*s, which has it in the head, so it was not compared%s",
        verdict_readable(verdict, old->location.symbol).data,
        TEXT_ARGS(builds->of[SIDE_HEAD].modules.items[old->module].name),
        has_code ? "" : ". ccache restores no remark file on a hit");
  if (lost && !(lost->twin && builds_partner(&witnesses->remarks, SIDE_BASE, lost->twin)))
    verdict_problem(
        verdict, NULL,
        "the head calls %s, and lacks %.*s, which has it in the base. Send every object",
        verdict_readable(verdict, lost->location.symbol).data,
        TEXT_ARGS(builds->of[SIDE_BASE].modules.items[lost->module].name));
}

// The compiler writes what it says of machine code last, so a file that was cut lacks that.
static void report_cut_base(Verdict *verdict, const Builds *remarks) {
  for (size_t i = 0; i < remarks->of[SIDE_BASE].functions.count; i++) {
    const Function *base = builds_function(remarks, SIDE_BASE, i);
    const Function *head = builds_partner(remarks, SIDE_BASE, base);
    const Module *module = &remarks->of[SIDE_BASE].modules.items[base->module];
    bool lacks_all = !(module->evidence & HAS_MACHINE_CODE) && head &&
                     remarks->modules.pairs.partner[SIDE_BASE][base->module] == head->module;
    bool lacks_last = (base->evidence & HAS_MACHINE_CODE) == HAS_FRAME &&
                      (remarks->of[SIDE_BASE].evidence & HAS_INSTRUCTIONS);
    if (head && (head->evidence & HAS_INSTRUCTIONS) && (lacks_all || lacks_last) && !base->twin) {
      verdict_warning(
          verdict,
          "%.*s of the base may be cut short: it lacks remarks on machine code that the head has",
          TEXT_ARGS(module->name));
      return;
    }
  }
}

static void warn_of_absent_modules(Verdict *verdict, const Builds *builds, const char *noun) {
  const Build *base = &builds->of[SIDE_BASE];
  const Module *first = NULL;
  size_t count = 0;
  for (size_t i = 0; i < base->modules.count; i++)
    if (builds->modules.pairs.partner[SIDE_BASE][i] == NO_PARTNER && count++ == 0)
      first = &base->modules.items[i];
  if (first && builds->of[SIDE_HEAD].modules.count)
    verdict_warning(verdict,
                    "the head lacks %zu of the base's %s, such as %.*s; code that nothing calls "
                    "any more is taken as deleted",
                    count, noun, TEXT_ARGS(first->name));
}

// The rules say what a table's emptiness means for them, so those warnings are left out.
static void pass_on_warnings(Verdict *verdict, Side side, const JobOutcome *outcome) {
  JSON_EACH(warning, outcome->warnings) {
    const char *text = json_string_value(warning);
    if (!text || strstr(text, "there are no vectorizer remarks") ||
        strstr(text, "function_size is empty") || strstr(text, "gpu_kernels is empty"))
      continue;
    if (strstr(text, "may be cut"))
      verdict_problem(verdict, NULL, "in the %s, %s. Build it again", side_names[side], text);
    else
      verdict_warning(verdict, "in the %s, %s", side_names[side], text);
  }
}

void coverage_report(Verdict *verdict, const Witnesses *witnesses,
                     const BuildResults sides[SIDE_COUNT]) {
  Coverage *coverage = &verdict->coverage;
  for (Side side = 0; side < SIDE_COUNT; side++)
    pass_on_warnings(verdict, side, sides[side].outcome);
  if (!witnesses)
    return;
  const Builds *remarks = &witnesses->remarks;
  coverage->has_code = witnesses_compare_code(witnesses, HAS_INSTRUCTIONS);
  coverage->has_remarks =
      remarks->of[SIDE_BASE].modules.count && remarks->of[SIDE_HEAD].modules.count;
  count_functions(coverage, witnesses, remarks);
  if (coverage->has_code)
    count_functions(coverage, witnesses, &witnesses->code);
  require_pairs(verdict);
  list_unseen(verdict, witnesses);
  for (Side side = 0; side < SIDE_COUNT; side++)
    warn_of_silent_objects(verdict, witnesses, side);
  report_thin_cache(verdict, witnesses);
  report_undefined(verdict, witnesses);
  report_cut_base(verdict, remarks);
  warn_of_absent_modules(verdict, coverage->has_code ? &witnesses->code : remarks,
                         coverage->has_code ? "objects" : "remark files");
  if (witnesses->source_failure.code != ERROR_NONE)
    verdict_warning(verdict, "loops are paired without their sources: %s",
                    witnesses->source_failure.message);
}
