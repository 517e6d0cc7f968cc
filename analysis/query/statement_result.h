// Turns the rows of a user's SELECT, whose values have types of their own, into a typed table.
#pragma once

#include "analysis/query/engine.h"

// How a column of this type is declared to SQLite, so that it keeps the type in a result.
const char *declared_type(ColumnType type);
// Runs the statement. The arena must be the engine's.
MUST_CHECK bool statement_result_write(QueryEngine *engine, sqlite3_stmt *statement, Arena *arena,
                                       int output, Error *error);
