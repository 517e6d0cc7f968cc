// A function does more work than it did, by the profiles of one run of each build.
//
// Work moves between functions whenever inlining changes. So a function's growth fails the gate
// only if all the work in the rule's scope has grown too, and is otherwise a warning.
#include "analysis/gate/check.h"
#include "analysis/gate/needs.h"

#include <math.h>

enum { MEASURE_COUNT = 2 };
static const struct {
  const char *column, *noun;
} measures[MEASURE_COUNT] = {{"ops", "executed operations"}, {"bytes_moved", "bytes moved"}};

typedef struct {
  double amounts[MEASURE_COUNT][SIDE_COUNT];
  Location location;
  bool ran[SIDE_COUNT];
} Work;

typedef struct {
  Check *check;
  TablePair pair;
  Interner keys;
  ARRAY(Work) functions;
  Work total;
} Runs;

static void runs_free(Runs *runs) {
  table_pair_free(&runs->pair);
  interner_free(&runs->keys);
  array_free(&runs->functions);
}

static bool add_row(Runs *runs, Side side, size_t index, Error *error) {
  const Table *table = &runs->pair.tables[side];
  const Value *row = table->rows.items[index];
  Identity identity = table_identity(table, row);
  Location location = {identity.function, identity.file, table_line(table, row), identity.file,
                       TEXT("")};
  if (!scope_covers(runs->check, side, location))
    return true;
  size_t key = pairs_shared_number(&runs->pair.identities.pairs, side,
                                   runs->pair.subjects[side].items[index]);
  size_t number = 0;
  if (!interner_add(&runs->keys, KEY_OF(key), &number, error) ||
      (number == runs->functions.count && !ARRAY_PUSH(&runs->functions, (Work){0}, error)))
    return false;
  Work *work = &runs->functions.items[number];
  work->location = location;
  work->ran[side] = true;
  for (size_t i = 0; i < MEASURE_COUNT; i++) {
    double amount = (double)table_integer(table, row, measures[i].column);
    work->amounts[i][side] += amount;
    runs->total.amounts[i][side] += amount;
  }
  return true;
}

// `before` and `after` are a function's, and `whole` is all of the base's run.
static bool has_grown(const Rule *rule, double before, double after, double whole) {
  return (after - before) * 100 > fmax(rule->max_percent * before, rule->max_amount * whole);
}

static void judge_function(const Runs *runs, const Work *work) {
  const Rule *rule = runs->check->rule;
  Finding finding = {rule, work->location, .kind = FINDING_GAIN};
  size_t worst = MEASURE_COUNT;
  for (size_t i = 0; i < MEASURE_COUNT; i++) {
    const double *own = work->amounts[i], *total = runs->total.amounts[i];
    double run_growth = (total[SIDE_HEAD] - total[SIDE_BASE]) * 100;
    double least = rule->max_amount * total[SIDE_BASE];
    FindingKind kind = run_growth > least ? FINDING_SURE : FINDING_POSSIBLE;
    if (!has_grown(rule, own[SIDE_BASE], own[SIDE_HEAD], total[SIDE_BASE])) {
      if (-run_growth <= least ||
          !has_grown(rule, own[SIDE_HEAD], own[SIDE_BASE], total[SIDE_BASE]))
        continue;
      kind = FINDING_GAIN;
    }
    if (worst == MEASURE_COUNT || kind < finding.kind) {
      worst = i;
      finding.kind = kind;
      finding.weight = fabs(own[SIDE_HEAD] - own[SIDE_BASE]) / fmax(total[SIDE_BASE], 1);
    }
  }
  if (worst == MEASURE_COUNT || !work->ran[SIDE_HEAD])
    return;
  const double *own = work->amounts[worst], *total = runs->total.amounts[worst];
  verdict_find(runs->check->verdict, finding,
               "its %s %s from %.0f to %.0f, and the run's went from %.0f to %.0f",
               measures[worst].noun, finding.kind == FINDING_GAIN ? "fell" : "grew", own[SIDE_BASE],
               own[SIDE_HEAD], total[SIDE_BASE], total[SIDE_HEAD]);
}

// No function may have grown enough, when the run has grown by a little in each of many.
static void judge_total(const Runs *runs, size_t findings_before) {
  Verdict *verdict = runs->check->verdict;
  for (size_t i = findings_before; i < verdict->findings.count; i++)
    if (verdict->findings.items[i].kind == FINDING_SURE)
      return;
  for (size_t i = 0; i < MEASURE_COUNT; i++) {
    const double *total = runs->total.amounts[i];
    if (has_grown(runs->check->rule, total[SIDE_BASE], total[SIDE_HEAD], total[SIDE_BASE]))
      verdict_find(verdict, (Finding){.rule = runs->check->rule},
                   "the run's %s grew from %.0f to %.0f", measures[i].noun, total[SIDE_BASE],
                   total[SIDE_HEAD]);
  }
}

static void report_coverage(const Runs *runs) {
  Coverage counted = {0};
  for (size_t i = 0; i < runs->functions.count; i++) {
    const bool *ran = runs->functions.items[i].ran;
    counted.functions[SIDE_BASE] += ran[SIDE_BASE];
    counted.functions[SIDE_HEAD] += ran[SIDE_HEAD];
    counted.compared += ran[SIDE_BASE] && ran[SIDE_HEAD];
  }
  Verdict *verdict = runs->check->verdict;
  if (2 * counted.compared < (int64_t)larger((uint64_t)counted.functions[SIDE_BASE],
                                             (uint64_t)counted.functions[SIDE_HEAD]))
    verdict_problem(verdict, runs->check->rule,
                    "most functions that ran in one profile did not run in the other. Profile the "
                    "same run of each build, to its end");
  if (verdict->coverage.functions[SIDE_BASE] > 0 || verdict->coverage.functions[SIDE_HEAD] > 0)
    return;
  verdict->coverage = counted;
  (void)ARRAY_PUSH(&verdict->unseen, "With profiles alone, the gate sees only the code that ran",
                   &verdict->failure);
}

static void report_absence(Check *check, const Table tables[SIDE_COUNT]) {
  bool in_base = tables[SIDE_BASE].rows.count > 0, in_head = tables[SIDE_HEAD].rows.count > 0;
  const char *lack = in_base   ? "the head has no"
                     : in_head ? "the base has no"
                               : "neither build has a";
  if (check->rule->label) {
    verdict_problem(check->verdict, check->rule, "%s profile. Send one of the same run with each",
                    lack);
    return;
  }
  check->outcome = RULE_LEFT_OUT;
  if (in_base || in_head)
    verdict_warning(check->verdict, "%s profile, so the work of the runs was not compared", lack);
}

bool check_work_growth(Check *check, Error *error) {
  SCOPED(runs_free) Runs runs = {.check = check};
  Error *failure = &check->verdict->failure;
  for (Side side = 0; side < SIDE_COUNT && rules_need_work(check->verdict->rules); side++)
    if (!table_load(check->sides[side], WORK_TABLE_TYPE, &runs.pair.tables[side], failure))
      return error_check(failure, error);
  if (runs.pair.tables[SIDE_BASE].rows.count == 0 || runs.pair.tables[SIDE_HEAD].rows.count == 0) {
    report_absence(check, runs.pair.tables);
    return true;
  }
  if (!tables_pair(&runs.pair, error))
    return false;
  for (Side side = 0; side < SIDE_COUNT; side++)
    for (size_t i = 0; i < runs.pair.tables[side].rows.count; i++)
      if (!add_row(&runs, side, i, error))
        return false;
  size_t findings_before = check->verdict->findings.count;
  for (size_t i = 0; i < runs.functions.count; i++)
    judge_function(&runs, &runs.functions.items[i]);
  judge_total(&runs, findings_before);
  report_coverage(&runs);
  check_set_judged(check, runs.functions.count > 0);
  scope_report(check, "function");
  return true;
}
