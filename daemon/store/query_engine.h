// A private SQLite connection for querying row files, with a bound on its memory.
//
// Text is a BLOB, so that it compares bytewise. An unsigned number has its top bit flipped, so that
// SQLite's signed order is the right one. Beside SQLite's own functions there are:
//
//   matches(text, pattern)   with a pattern from query_bind_pattern
//   exact_sum(integer, name) an aggregate; past 64 bits it fails, naming the column
//   leading(number, type, n) the number, of that ColumnType, with zeros after its first n digits
//   tally(condition)         the condition; adds 1 to `tally` when that is true
#pragma once

#include "analysis/base/pattern.h"
#include "analysis/table/schema.h"

#include <sqlite3.h>

typedef struct {
  sqlite3 *connection;
  uint64_t tally;
  Error failure; // Why a callback failed, which SQLite's status alone would not say.
} QueryEngine;

// The arena closes the engine and its statements. One thread at a time may use them.
MUST_CHECK QueryEngine *query_engine_open(const char *scratch_directory, Arena *arena,
                                          Error *error);
MUST_CHECK sqlite3_stmt *query_prepare(QueryEngine *engine, const char *sql, Arena *arena,
                                       Error *error);
// Turns a status other than SQLITE_OK or SQLITE_DONE into an error.
MUST_CHECK bool query_check(const QueryEngine *engine, int status, Error *error);

// Both return SQLite's status, and borrow what they bind.
int query_bind(sqlite3_stmt *statement, int place, ColumnType type, const Value *value);
int query_bind_pattern(sqlite3_stmt *statement, int place, const Pattern *pattern);
// Its text is valid until the next step.
Value query_column(sqlite3_stmt *statement, int index, ColumnType type);
void query_return(sqlite3_context *context, ColumnType type, const Value *value);
