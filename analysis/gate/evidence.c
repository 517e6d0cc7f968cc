// Tells code that was deleted from code whose remarks went missing.
#include "analysis/gate/check.h"

typedef struct {
  const char *name;
  const char *advice;
} Wording;

#define MACHINE_CODE_ADVICE(pass)                                                                  \
  "clang needs -fsave-optimization-record, with " pass " in any -foptimization-record-passes, "    \
  "and with -flto needs it when linking too; rustc needs -Cremark=all"

static Wording wording(Evidence kind) {
  if (kind == HAS_FRAME)
    return (Wording){"stack frame", MACHINE_CODE_ADVICE("prologepilog")};
  if (kind == HAS_INSTRUCTIONS)
    return (Wording){"instruction count", MACHINE_CODE_ADVICE("asm-printer")};
  if (kind == HAS_CALLS)
    return (Wording){"inliner", "clang needs -O1 or more and -fsave-optimization-record, with "
                                "inline in any -foptimization-record-passes; rustc needs "
                                "-Copt-level=1 or more and -Cremark=all"};
  return (Wording){"vectorizer",
                   "clang needs -O2 -fsave-optimization-record, with loop-vectorize in any "
                   "-foptimization-record-passes, and with -flto needs it when linking too; rustc "
                   "needs -Copt-level=3 -Cremark=all -Ccodegen-units=1, and no thin LTO"};
}

const char *evidence_advice(Evidence kind) {
  return wording(kind).advice;
}

typedef struct {
  const Builds *builds;
  Evidence kind;
  bool is_linked;     // The head's machine code was made by a linker.
  Interner undefined; // What the head's machine code calls, and the head's remarks do not define.
} Inquiry;

static void inquiry_free(Inquiry *inquiry) {
  interner_free(&inquiry->undefined);
}

static bool inquiry_start(Inquiry *inquiry, Error *error) {
  const Build *head = &inquiry->builds->of[SIDE_HEAD];
  for (size_t i = 0; i < head->modules.count; i++) {
    const Module *module = &head->modules.items[i];
    Text name = text_basename(module->name);
    inquiry->is_linked |= (module->evidence & HAS_MACHINE_CODE) &&
                          (text_contains(name, TEXT(".ld.")) || text_contains(name, TEXT("lto.")));
  }
  if (inquiry->builds->modules.pairs.paired == inquiry->builds->of[SIDE_BASE].modules.count)
    return true;
  SCOPED(interner_free) Interner defined = {0};
  size_t number = 0;
  for (size_t i = 0; i < head->functions.count; i++)
    if (!interner_add(&defined, head->functions.items[i].location.symbol, &number, error))
      return false;
  for (size_t i = 0; i < head->calls.count; i++) {
    const CallSite *call = &head->calls.items[i];
    if (text_contains(call->reason, TEXT("definition is unavailable")) &&
        !interner_find(&defined, call->callee, &number) &&
        !interner_add(&inquiry->undefined, call->callee, &number, error))
      return false;
  }
  return true;
}

// For a function of the base that has no machine code in the head.
static bool vanished_unexplained(const Inquiry *inquiry, const Function *base) {
  if (inquiry->is_linked)
    return false;
  size_t module = inquiry->builds->modules.pairs.partner[SIDE_BASE][base->module];
  if (module != NO_PARTNER)
    return (base->evidence & HAS_MACHINE_CODE) &&
           !(inquiry->builds->of[SIDE_HEAD].modules.items[module].evidence & HAS_MACHINE_CODE);
  size_t number = 0;
  return interner_find(&inquiry->undefined, base->location.symbol, &number);
}

// A loop or a call that is gone leaves no remark. But the function then has other code, and its
// module still shows signs of the optimizer.
static bool was_edited(const Inquiry *inquiry, const Function *base, const Function *head) {
  unsigned module = inquiry->builds->of[SIDE_HEAD].modules.items[head->module].evidence;
  if (!(base->evidence & head->evidence & HAS_INSTRUCTIONS))
    return false;
  if (inquiry->kind == HAS_LOOPS)
    return head->instructions < base->instructions && (module & (HAS_OPTIMIZER | HAS_CALLS));
  return (module & HAS_CALLS) ||
         (head->instructions != base->instructions && (module & HAS_OPTIMIZER));
}

static bool went_missing(const Inquiry *inquiry, const Function *base, const Function *head) {
  Evidence kind = inquiry->kind;
  if ((head && (head->evidence & kind)) || (kind == HAS_LOOPS && base->vectorized == 0) ||
      (kind == HAS_CALLS && base->inlined == 0))
    return false;
  if (!head || !(head->evidence & HAS_MACHINE_CODE))
    return vanished_unexplained(inquiry, base);
  return (kind & HAS_MACHINE_CODE) || !was_edited(inquiry, base, head);
}

static void report_missing(Check *check, Evidence kind, const Function *first, size_t count) {
  Text name = verdict_readable(check->verdict, first->location.symbol);
  Text module = check->witnesses->remarks.of[SIDE_BASE].modules.items[first->module].name;
  verdict_problem(check->verdict, check->rule,
                  "the head lacks the %s remarks that the base has for %zu function%s, such as "
                  "%.*s in %.*s. Send the remarks of every file: %s. If the code is gone, exempt "
                  "it with except_functions or except_files",
                  wording(kind).name, count, count == 1 ? "" : "s", TEXT_ARGS(name),
                  TEXT_ARGS(module), wording(kind).advice);
}

// Whether the head's machine code shows what became of a function of the base. A function with no
// code of its own shows in its callers'. Without DWARF the code tells nothing of inlining, but that
// is no cause to doubt a verdict.
static bool is_told_by_code(const Witnesses *witnesses, const Function *function, Evidence kind) {
  const Function *twin = function->twin;
  kind = kind == HAS_CALLS ? HAS_INSTRUCTIONS : kind;
  if (!witnesses_compare_code(witnesses, kind))
    return false;
  if (!twin)
    return !(function->evidence & HAS_MACHINE_CODE);
  return is_seen_in_code(witnesses, SIDE_BASE, function, kind) ||
         ((twin->evidence & kind) &&
          witnesses->code.modules.pairs.partner[SIDE_BASE][twin->module] != NO_PARTNER);
}

bool evidence_require(Check *check, Evidence kind) {
  const Build *base = &check->witnesses->remarks.of[SIDE_BASE];
  bool head_has_any = check->witnesses->remarks.of[SIDE_HEAD].evidence & kind;
  SCOPED(inquiry_free) Inquiry inquiry = {.builds = &check->witnesses->remarks, .kind = kind};
  if (!inquiry_start(&inquiry, &check->verdict->failure))
    return false;
  const Function *first = NULL;
  size_t count = 0;
  for (size_t i = 0; i < base->functions.count; i++) {
    const Function *function = &base->functions.items[i];
    if ((function->evidence & kind) && !is_told_by_code(check->witnesses, function, kind) &&
        (!head_has_any ||
         went_missing(&inquiry, function, builds_partner(inquiry.builds, SIDE_BASE, function))) &&
        scope_covers(check, SIDE_BASE, function->location) && count++ == 0)
      first = function;
  }
  if (first && head_has_any)
    report_missing(check, kind, first, count);
  else if (first)
    verdict_problem(check->verdict, check->rule,
                    "the base has %s remarks and the head has none: %s", wording(kind).name,
                    wording(kind).advice);
  return head_has_any || (check->witnesses->code.of[SIDE_HEAD].evidence & kind);
}

bool evidence_compare(Check *check, Evidence kind) {
  evidence_require(check, kind);
  if (witnesses_compare_code(check->witnesses, kind))
    return true;
  bool in_head = check->witnesses->remarks.of[SIDE_HEAD].evidence & kind;
  bool in_base = check->witnesses->remarks.of[SIDE_BASE].evidence & kind;
  if (!in_base)
    verdict_warning(check->verdict, "%s has nothing to compare: %s %s remarks. If it should, %s",
                    rule_name(check->rule->kind), in_head ? "the base has no" : "neither build has",
                    wording(kind).name, wording(kind).advice);
  return in_base && in_head;
}
