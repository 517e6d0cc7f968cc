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
#include "analysis/query/demangler.h"
#include "analysis/table/row_file.h"

#include <sqlite3.h>

typedef struct {
  sqlite3 *connection;
  uint64_t tally;
  void (*on_progress)(void);
  Error failure; // Why a callback failed, which SQLite's status alone would not say.
} QueryEngine;

// The arena closes the engine and its statements. A process has one engine at a time, because
// SQLite has one directory for the scratch files of sorts that outgrow memory.
MUST_CHECK QueryEngine *query_engine_open(const char *scratch_directory, Arena *arena,
                                          Error *error);
// Makes a table in a row file a virtual table. Its columns are c0, c1…, so that no user's text
// enters SQL, and `rowid` numbers its rows. With a `demangler`, which is optional, SQL sees
// readable names, and f0, f1… have them as demangle_append_former spells them. The arena must be
// the engine's.
MUST_CHECK bool query_table_add(QueryEngine *engine, const char *name, Section section,
                                Schema schema, Demangler *demangler, Arena *arena, Error *error);
MUST_CHECK sqlite3_stmt *query_prepare(QueryEngine *engine, const char *sql, Arena *arena,
                                       Error *error);
MUST_CHECK bool query_execute(QueryEngine *engine, const char *sql, Error *error);

// The rows of a SELECT that has the schema's columns.
typedef struct {
  QueryEngine *engine;
  sqlite3_stmt *statement;
  Schema schema;
  Value *row;
  bool has_ended;
  Error failure; // Sticky. It tells the end of the rows from a fault.
} QueryRows;

MUST_CHECK bool query_rows_open(QueryEngine *engine, const char *sql, Schema schema, Arena *arena,
                                QueryRows *rows, Error *error);
// The next row, valid until the next call, or NULL after the last.
const Value *query_rows_next(QueryRows *rows);
void query_rows_rewind(QueryRows *rows);

// From now on it is called many times a second while SQL runs. NULL ends that.
void query_on_progress(QueryEngine *engine, void (*on_progress)(void));

// It has either `call`, or the other two. Its user data is the engine.
typedef struct {
  const char *name;
  int arity;
  void (*call)(sqlite3_context *, int, sqlite3_value **);
  void (*step)(sqlite3_context *, int, sqlite3_value **);
  void (*finish)(sqlite3_context *);
} QueryFunction;

MUST_CHECK bool query_functions_add(QueryEngine *engine, const QueryFunction *functions,
                                    size_t count, Error *error);
// Turns a status other than SQLITE_OK or SQLITE_DONE into an error.
MUST_CHECK bool query_check(const QueryEngine *engine, int status, Error *error);

// Both return SQLite's status, and borrow what they bind.
int query_bind(sqlite3_stmt *statement, int index, ColumnType type, const Value *value);
int query_bind_pattern(sqlite3_stmt *statement, int index, const Pattern *pattern);
// Its text is valid until the next step.
Value query_column(sqlite3_stmt *statement, int index, ColumnType type);
