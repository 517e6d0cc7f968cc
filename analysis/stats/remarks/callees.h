// The inliner's decisions, merged by callee. Both steps of inline_summary use it.
#pragma once

#include "analysis/table/groups.h"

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
extern const Column callee_columns[CALLEE_WIDTH];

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

Callees callees_start(void);
void callees_free(Callees *callees);

// The first location of a callee stays, and so does the first of calls with equal profit.
MUST_CHECK bool callees_add(Callees *callees, const Value *row, Error *error);
// The row for one of `counts`. From CALLEE_FILE on, it covers all the remarks of its callee.
CalleeRow callees_row(const Callees *callees, size_t index);
