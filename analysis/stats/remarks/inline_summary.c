// What the inliner decided for each callee: `llvm-remarkutil summary --inline-callees` as a table.
#include "analysis/stats/analysis.h"
#include "analysis/stats/remarks/figures.h"
#include "analysis/stats/remarks/named_columns.h"
#include "analysis/table/groups.h"

// The inliner's decisions, merged by callee. Both steps of inline_summary use it.

// A call's values, from CALLEE_LEAST or CALLEE_MOST on. Its profit is the threshold less the cost.
enum { CALL_COST, CALL_THRESHOLD, CALL_FILE, CALL_LINE, CALL_COLUMN, CALL_WIDTH };

// A row tells of the remarks with one callee and name. What they do not give is null.
enum {
  CALLEE_SYMBOL,
  CALLEE_REMARK,
  CALLEE_CALLS,
  CALLEE_FILE,
  CALLEE_LINE,
  CALLEE_COLUMN,
  CALLEE_LEAST
};
enum { CALLEE_MOST = CALLEE_LEAST + CALL_WIDTH, CALLEE_WIDTH = CALLEE_MOST + CALL_WIDTH };

typedef struct {
  Value values[CALLEE_WIDTH];
} CalleeRow;

// SCOPED(callees_free) Callees callees = callees_start();
typedef struct {
  Groups counts; // The values up to CALLEE_CALLS.
  Interner symbols;
  ARRAY(CalleeRow) details; // The other values, for each symbol.
  Interner files;
} Callees;

#define MERGED_LOCATION(prefix)                                                                    \
  COLUMN(prefix "file", TEXT, SAME, ""), COLUMN(prefix "line", UNSIGNED, SAME, ""),                \
      COLUMN(prefix "column", UNSIGNED, SAME, "")
#define CALL_COLUMNS(prefix)                                                                       \
  COLUMN(prefix "cost", INTEGER, SAME, ""), COLUMN(prefix "threshold", INTEGER, SAME, ""),         \
      MERGED_LOCATION(prefix)

static const Column callee_columns[CALLEE_WIDTH] = {
    COLUMN("callee", SYMBOL, KEY, ""),
    COLUMN("remark", TEXT, KEY, ""),
    COLUMN("calls", INTEGER, SUM, ""),
    MERGED_LOCATION(""),
    CALL_COLUMNS("least_"),
    CALL_COLUMNS("most_"),
};

static Callees callees_start(void) {
  return (Callees){.counts.schema = {callee_columns, CALLEE_CALLS + 1}};
}

static void callees_free(Callees *callees) {
  groups_free(&callees->counts);
  interner_free(&callees->symbols);
  array_free(&callees->details);
  interner_free(&callees->files);
}

// Copies the values from `begin` up to `end`. Their only texts are files, which are kept once each.
static bool keep(Callees *callees, Value *kept, const Value *row, size_t begin, size_t end,
                 Error *error) {
  for (size_t i = begin; i < end; i++) {
    kept[i] = row[i];
    if (row[i].is_null || callee_columns[i].type != TYPE_TEXT)
      continue;
    size_t number = 0;
    if (!interner_add(&callees->files, row[i].text, &number, error))
      return false;
    kept[i].text = callees->files.keys.items[number];
  }
  return true;
}

// Wide enough for the difference of any two values.
static __int128_t profit_of(const Value *call) {
  return (__int128_t)call[CALL_THRESHOLD].integer - call[CALL_COST].integer;
}

// `call` is CALLEE_LEAST or CALLEE_MOST.
static bool keep_extreme(Callees *callees, Value *kept, const Value *row, size_t call,
                         Error *error) {
  if (row[call + CALL_COST].is_null)
    return true;
  bool is_extreme = kept[call + CALL_COST].is_null ||
                    (call == CALLEE_MOST ? profit_of(row + call) > profit_of(kept + call)
                                         : profit_of(row + call) < profit_of(kept + call));
  return !is_extreme || keep(callees, kept, row, call, call + CALL_WIDTH, error);
}

// The first location of a callee stays, and so does the first of calls with equal profit.
static bool callees_add(Callees *callees, const Value *row, Error *error) {
  size_t number = 0;
  if (!groups_add(&callees->counts, row, error) ||
      !interner_add(&callees->symbols, row[CALLEE_SYMBOL].text, &number, error))
    return false;
  if (number == callees->details.count)
    return ARRAY_PUSH(&callees->details, (CalleeRow){0}, error) &&
           keep(callees, callees->details.items[number].values, row, CALLEE_FILE, CALLEE_WIDTH,
                error);
  Value *kept = callees->details.items[number].values;
  return (!kept[CALLEE_FILE].is_null ||
          keep(callees, kept, row, CALLEE_FILE, CALLEE_LEAST, error)) &&
         keep_extreme(callees, kept, row, CALLEE_LEAST, error) &&
         keep_extreme(callees, kept, row, CALLEE_MOST, error);
}

// The row for one of `counts`. From CALLEE_FILE on, it covers all the remarks of its callee.
static CalleeRow callees_row(const Callees *callees, size_t index) {
  const Value *count = callees->counts.rows.items[index];
  size_t number = 0;
  interner_find(&callees->symbols, count[CALLEE_SYMBOL].text, &number);
  CalleeRow row = callees->details.items[number];
  memcpy(row.values, count, callees->counts.schema.count * sizeof *count);
  return row;
}

// ---- The analysis

static const Parameter parameters[] = {REMARK_FILTER_PARAMETERS};

// The columns of the remark names start at ROW_NAMED, and the two calls follow them.
enum { ROW_CALLEE, ROW_FILE, ROW_LINE, ROW_COLUMN, ROW_CALLS, ROW_NAMED };
enum { SHOWN_COST, SHOWN_THRESHOLD, SHOWN_SITE, SHOWN_WIDTH };

// A cost means something only beside its threshold, so a rollup takes no extreme of either.
static const Column columns[] = {
    COLUMN_AS(IDENTITY, CALLEE, "callee", SYMBOL, KEY,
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

// In bytewise order. It also counts the mapped rows.
static bool list_remark_names(Finishing *finishing, Interner *names, uint64_t *rows, Error *error) {
  SCOPED(groups_free) Groups found = {.schema = {&callee_columns[CALLEE_REMARK], 1}};
  for (const Value *row; (row = finish_next(finishing)); ++*rows)
    if (!groups_add(&found, &row[CALLEE_REMARK], error))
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
  NamedColumns named = {SCHEMA_OF(columns), ROW_NAMED, &names, "The remarks of this name"};
  uint64_t rows = 0;
  if (!list_remark_names(finishing, &names, &rows, error) ||
      !finish_named_columns(finishing, named, error) ||
      (rows > ROWS_IN_MEMORY &&
       !finish_select(finishing, "SELECT * FROM mapped ORDER BY c0, rowid", error)))
    return false;
  remarks_warn(finishing, finishing->settings);
  if (rows == 0)
    finish_warning(finishing, "inline_summary is empty: it needs remarks of the pass inline");
  finish_rewind(finishing);
  for (const Value *row; (row = finish_next(finishing));) {
    // So many rows have been sorted, and a new callee ends all those before it.
    if (callees.counts.rows.count >= ROWS_IN_MEMORY &&
        !interner_find(&callees.symbols, row[CALLEE_SYMBOL].text, &(size_t){0})) {
      if (!write_rows(finishing, &callees, &names, error))
        return false;
      callees_free(&callees);
    }
    if (!callees_add(&callees, row, error))
      return false;
  }
  return write_rows(finishing, &callees, &names, error);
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
