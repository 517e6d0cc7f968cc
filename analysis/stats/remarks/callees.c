#include "analysis/stats/remarks/callees.h"

#define MERGED_LOCATION(prefix)                                                                    \
  COLUMN(prefix "file", TEXT, SAME, ""), COLUMN(prefix "line", UNSIGNED, SAME, ""),                \
      COLUMN(prefix "column", UNSIGNED, SAME, "")
#define CALL_COLUMNS(prefix)                                                                       \
  COLUMN(prefix "cost", INTEGER, SAME, ""), COLUMN(prefix "threshold", INTEGER, SAME, ""),         \
      MERGED_LOCATION(prefix)

const Column callee_columns[CALLEE_WIDTH] = {
    COLUMN("callee", SYMBOL, KEY, ""),
    COLUMN("remark", TEXT, KEY, ""),
    COLUMN("calls", INTEGER, SUM, ""),
    MERGED_LOCATION(""),
    CALL_COLUMNS("least_"),
    CALL_COLUMNS("most_"),
};

Callees callees_start(void) {
  return (Callees){.counts.schema = {callee_columns, CALLEE_CALLS + 1}};
}

void callees_free(Callees *callees) {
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

bool callees_add(Callees *callees, const Value *row, Error *error) {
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

CalleeRow callees_row(const Callees *callees, size_t index) {
  const Value *count = callees->counts.rows.items[index];
  size_t number = 0;
  interner_find(&callees->symbols, count[CALLEE_SYMBOL].text, &number);
  CalleeRow row = callees->details.items[number];
  memcpy(row.values, count, callees->counts.schema.count * sizeof *count);
  return row;
}
