// What the inliner decided for each callee: `llvm-remarkutil summary --inline-callees` as a table.
#include "analysis/stats/analysis.h"
#include "analysis/stats/remarks/callees.h"
#include "analysis/stats/remarks/cells.h"
#include "analysis/stats/remarks/figures.h"
#include "analysis/stats/remarks/named_columns.h"

static const Parameter parameters[] = {REMARK_FILTER_PARAMETERS};

// The columns of the remark names start at ROW_NAMED, and the two calls follow them.
enum { ROW_CALLEE, ROW_FILE, ROW_LINE, ROW_COLUMN, ROW_CALLS, ROW_NAMED };
enum { SHOWN_COST, SHOWN_THRESHOLD, SHOWN_SITE, SHOWN_WIDTH };

// A cost means something only beside its threshold, so a rollup takes no extreme of either.
static const Column columns[] = {
    COLUMN_AS(IDENTITY, FUNCTION, "callee", SYMBOL, KEY,
              "The called function. Static functions of one name share a row"),
    COLUMN_AS(EXPLANATION, FILE, "file", TEXT, SAME,
              "The file that defines it, by the first remark that says"),
    COLUMN_AS(EXPLANATION, LINE, "line", UNSIGNED, SAME, "The line of its definition"),
    COLUMN_AS(EXPLANATION, COLUMN, "column", UNSIGNED, SAME, "The column of its definition"),
    COLUMN("calls", INTEGER, SUM,
           "The inliner's remarks on calls to it. After this comes a column for each remark name, "
           "such as Inlined or TooCostly"),
    COLUMN(
        "least_profitable_cost", INTEGER, SAME,
        "The cost of the first call with the smallest threshold less cost; null if none has one"),
    COLUMN("least_profitable_threshold", INTEGER, SAME, "That call's threshold"),
    COLUMN_AS(EXPLANATION, FILE, "least_profitable_site", TEXT, SAME,
              "That call's FILE:LINE:COLUMN"),
    COLUMN("most_profitable_cost", INTEGER, SAME,
           "The cost of the first call with the largest threshold less cost"),
    COLUMN("most_profitable_threshold", INTEGER, SAME, "That call's threshold"),
    COLUMN_AS(EXPLANATION, FILE, "most_profitable_site", TEXT, SAME,
              "That call's FILE:LINE:COLUMN"),
};

static bool put_call(const Remark *remark, Value *call, Error *error) {
  const RemarkArgument *cost = figure_find(remark, "Cost");
  const RemarkArgument *threshold = figure_find(remark, "Threshold");
  if (!cost || !threshold)
    return true;
  location_cells(&remark->location, &call[CALL_FILE]);
  return figure_parse(remark, cost, &call[CALL_COST], error) &&
         figure_parse(remark, threshold, &call[CALL_THRESHOLD], error);
}

static bool add_remark(void *callees, const Remark *remark, Error *error) {
  // A remark named Summary is llvm-remarkutil's own output, and no decision.
  if (!text_equal(remark->pass, TEXT("inline")) || text_equal(remark->name, TEXT("Summary")))
    return true;
  const RemarkArgument *callee = figure_find(remark, "Callee");
  if (!callee)
    return true;
  Value row[CALLEE_WIDTH] = {value_text(callee->value), value_text(remark->name), value_integer(1)};
  for (size_t i = CALLEE_FILE; i < CALLEE_MOST; i++)
    row[i] = value_null();
  location_cells(&callee->location, &row[CALLEE_FILE]);
  if (!put_call(remark, &row[CALLEE_LEAST], error))
    return false;
  memcpy(&row[CALLEE_MOST], &row[CALLEE_LEAST], CALL_WIDTH * sizeof *row);
  return callees_add(callees, row, error);
}

static bool map(Mapping *mapping, Error *error) {
  SCOPED(callees_free) Callees callees = callees_start();
  if (!figures_walk(mapping, mapping->settings, add_remark, &callees, error))
    return false;
  for (size_t i = 0; i < callees.counts.rows.count; i++) {
    CalleeRow row = callees_row(&callees, i);
    map_row(mapping, row.values);
  }
  return true;
}

// In bytewise order.
static bool list_remark_names(const Callees *callees, Interner *names, Error *error) {
  SCOPED(groups_free) Groups found = {.schema = {&callee_columns[CALLEE_REMARK], 1}};
  for (size_t i = 0; i < callees->counts.rows.count; i++)
    if (!groups_add(&found, &callees->counts.rows.items[i][CALLEE_REMARK], error))
      return false;
  groups_sort_by_keys(&found);
  size_t number = 0;
  for (size_t i = 0; i < found.rows.count; i++)
    if (!interner_add(names, found.rows.items[i]->text, &number, error))
      return false;
  return true;
}

static bool show_call(const Value *call, Buffer *site, Value *shown, Error *error) {
  shown[SHOWN_COST] = call[CALL_COST];
  shown[SHOWN_THRESHOLD] = call[CALL_THRESHOLD];
  shown[SHOWN_SITE] = value_null();
  if (call[CALL_FILE].is_null)
    return true;
  RemarkLocation location = {true, call[CALL_FILE].text, call[CALL_LINE].natural,
                             call[CALL_COLUMN].natural};
  if (!figure_print_location(location, site, error))
    return false;
  shown[SHOWN_SITE] = value_text(buffer_text(site));
  return true;
}

// `row` has its counts already.
static bool write_row(Finishing *finishing, const Value *callee, size_t name_count, Value *row,
                      Error *error) {
  SCOPED(buffer_free) Buffer least_site = {0};
  SCOPED(buffer_free) Buffer most_site = {0};
  row[ROW_CALLEE] = callee[CALLEE_SYMBOL];
  row[ROW_FILE] = callee[CALLEE_FILE];
  row[ROW_LINE] = callee[CALLEE_LINE];
  row[ROW_COLUMN] = callee[CALLEE_COLUMN];
  Value *least = &row[ROW_NAMED + name_count];
  if (!show_call(&callee[CALLEE_LEAST], &least_site, least, error) ||
      !show_call(&callee[CALLEE_MOST], &most_site, least + SHOWN_WIDTH, error))
    return false;
  finish_row(finishing, row);
  return true;
}

static bool write_rows(Finishing *finishing, Callees *callees, const Interner *names,
                       Error *error) {
  size_t width = COUNT_OF(columns) + names->keys.count;
  Value *row = ARENA_NEW(finishing->arena, Value, width, error);
  if (!row)
    return false;
  groups_sort_by_keys(&callees->counts);
  Value *const *counts = callees->counts.rows.items;
  for (size_t i = 0, count = callees->counts.rows.count; i < count; i++) {
    size_t name = 0;
    interner_find(names, counts[i][CALLEE_REMARK].text, &name);
    row[ROW_NAMED + name] = counts[i][CALLEE_CALLS];
    row[ROW_CALLS].integer += counts[i][CALLEE_CALLS].integer;
    if (i + 1 < count &&
        text_equal(counts[i][CALLEE_SYMBOL].text, counts[i + 1][CALLEE_SYMBOL].text))
      continue;
    CalleeRow callee = callees_row(callees, i);
    if (!write_row(finishing, callee.values, names->keys.count, row, error))
      return false;
    memset(row, 0, width * sizeof *row);
  }
  return true;
}

static bool finish(Finishing *finishing, Error *error) {
  SCOPED(callees_free) Callees callees = callees_start();
  SCOPED(interner_free) Interner names = {0};
  for (const Value *row; (row = finish_next(finishing));)
    if (!callees_add(&callees, row, error))
      return false;
  remarks_warn(finishing, finishing->settings);
  if (callees.details.count == 0)
    finish_warning(finishing, "inline_summary is empty: it needs remarks of the pass inline");
  NamedColumns named = {SCHEMA_OF(columns), ROW_NAMED, &names, "The remarks of this name"};
  return list_remark_names(&callees, &names, error) &&
         finish_named_columns(finishing, named, error) &&
         write_rows(finishing, &callees, &names, error);
}

ANALYSIS(inline_summary) = {
    .name = "inline_summary",
    .version = 1,
    .help = "What the inliner decided for the calls to each function, from remarks. It replaces "
            "llvm-remarkutil summary --inline-callees.",
    .parameters = PARAMETERS_OF(parameters),
    .columns = SCHEMA_OF(columns),
    .mapped_columns = SCHEMA_OF(callee_columns),
    .plan = {.reads = READS_REMARKS, .cost = 1, .prepare = remark_filter_as_settings},
    .map = map,
    .finish = finish,
};
