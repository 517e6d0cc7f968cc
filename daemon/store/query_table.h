// A table in a row file, as a virtual table of SQLite.
#pragma once

#include "analysis/table/row_file.h"
#include "daemon/store/query_engine.h"

// Its columns are c0, c1…, so that no user's text enters SQL, and `rowid` is the row's place.
// An engine takes any number of tables. The arena must be the engine's.
MUST_CHECK bool query_table_add(QueryEngine *engine, const char *name, Section section,
                                Schema schema, Arena *arena, Error *error);
