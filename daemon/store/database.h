// The SQLite database: connections, the schema's versions, and statements. For daemon/store only.
#pragma once

#include "analysis/base/error.h"

#include <sqlite3.h>

typedef enum {
  // Writes and searches, on pool threads. A commit is on disk when it returns.
  CONNECTION_MAIN,
  // Look-ups by key. They never wait for a commit, so the event loop may do them.
  CONNECTION_LOOKUP,
  CONNECTION_COUNT
} ConnectionKind;

typedef struct Connection Connection;

MUST_CHECK bool database_open(const char *path, bool syncs, Error *error);
void database_close(void);

// SCOPED(connection_release) Connection *connection = connection_acquire(CONNECTION_MAIN);
// Releasing it rolls back a transaction that is still open.
Connection *connection_acquire(ConnectionKind kind);
void connection_release(Connection **connection);
// How often it has been acquired or released, which is odd while it is held. This never waits.
uint64_t connection_handovers(ConnectionKind kind);
// The rows that it has written or deleted so far.
int64_t connection_change_count(const Connection *connection);
// Commits are synced unless this turns it off; turn it on again before releasing.
MUST_CHECK bool connection_sync_commits(Connection *connection, bool sync, Error *error);

// SCOPED(statement_release) sqlite3_stmt *statement = statement_bind(...);
// `sql` must be a literal, since statements are kept by its address. Each letter of `types` takes
// an argument: 'i' an int64_t, and 's' a string or NULL that outlives the statement.
MUST_CHECK sqlite3_stmt *statement_bind(Connection *connection, Error *error, const char *sql,
                                        const char *types, ...);
void statement_release(sqlite3_stmt **statement);
MUST_CHECK bool statement_step(sqlite3_stmt *statement, bool *has_row, Error *error);

// Runs a statement that gives no rows, and releases it. It takes the NULL of a failed bind.
MUST_CHECK bool statement_finish(sqlite3_stmt *statement, Error *error);
#define EXECUTE(connection, error, ...)                                                            \
  statement_finish(statement_bind(connection, error, __VA_ARGS__), error)
