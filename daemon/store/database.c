#include "daemon/store/database.h"

#include "analysis/base/array.h"
#include "analysis/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>

// Entry N takes the store from version N to N + 1. A released entry never changes.
static const char *const migrations[] = {
    "CREATE TABLE jobs ("
    "  sequence INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  id TEXT NOT NULL UNIQUE,"
    "  state TEXT NOT NULL,"
    "  created_at INTEGER NOT NULL,"
    "  started_at INTEGER NOT NULL DEFAULT 0,"
    "  finished_at INTEGER NOT NULL DEFAULT 0,"
    "  pinned INTEGER NOT NULL DEFAULT 0,"
    "  request TEXT NOT NULL,"
    "  outcome TEXT) STRICT;"
    "CREATE INDEX jobs_by_state ON jobs (state, sequence);"
    "CREATE TABLE labels ("
    "  job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,"
    "  key TEXT NOT NULL,"
    "  value TEXT NOT NULL,"
    "  PRIMARY KEY (job, key)) STRICT, WITHOUT ROWID;"
    "PRAGMA user_version = 1;",

    "CREATE UNIQUE INDEX jobs_by_key ON jobs (json_extract(request, '$.idempotency_key'))"
    "  WHERE json_extract(request, '$.idempotency_key') IS NOT NULL;"
    "CREATE INDEX jobs_by_end ON jobs (finished_at) WHERE finished_at > 0 AND pinned = 0;"
    "PRAGMA user_version = 2;",

    "ALTER TABLE jobs ADD COLUMN verdict TEXT;"
    "ALTER TABLE jobs ADD COLUMN gate_attempt INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE jobs ADD COLUMN auxiliary INTEGER NOT NULL DEFAULT 0;"
    "PRAGMA user_version = 3;",

    "DELETE FROM jobs WHERE auxiliary;"
    "ALTER TABLE jobs RENAME COLUMN gate_attempt TO last_gate;"
    "UPDATE jobs SET last_gate = 0 WHERE last_gate != 0;"
    "CREATE TABLE gates ("
    "  sequence INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  base TEXT NOT NULL,"
    "  head TEXT NOT NULL,"
    "  base_auxiliary TEXT NOT NULL,"
    "  head_auxiliary TEXT NOT NULL UNIQUE REFERENCES jobs (id) ON DELETE CASCADE,"
    "  rules TEXT) STRICT;"
    "CREATE INDEX gates_by_head ON gates (head);"
    "PRAGMA user_version = 4;",

    // `place` is the sequence of the origin, which may be deleted before its copies.
    "ALTER TABLE jobs ADD COLUMN origin TEXT;"
    "ALTER TABLE jobs ADD COLUMN place INTEGER;"
    "ALTER TABLE jobs ADD COLUMN joins TEXT;"
    "CREATE INDEX jobs_by_origin ON jobs (origin) WHERE origin IS NOT NULL;"
    "CREATE INDEX jobs_by_place ON jobs (ifnull(place, sequence), sequence);"
    "CREATE INDEX jobs_by_joined ON jobs (joins) WHERE joins IS NOT NULL;"
    "PRAGMA user_version = 5;",
};

// The room is twice the size at which SQLite starts its log over.
enum { BUSY_TIMEOUT_MS = 5000, LOG_ROOM = 8 * MIB };

typedef struct {
  const char *sql;
  sqlite3_stmt *statement;
} Prepared;

struct Connection {
  pthread_mutex_t lock;
  _Atomic uint64_t handovers;
  sqlite3 *database;
  ARRAY(Prepared) prepared;
};

static bool never_syncs;

static Connection connections[CONNECTION_COUNT] = {{.lock = PTHREAD_MUTEX_INITIALIZER},
                                                   {.lock = PTHREAD_MUTEX_INITIALIZER}};

static bool fail_database(sqlite3 *database, Error *error) {
  int cause = sqlite3_errcode(database);
  ErrorCode code = ERROR_IO;
  int system_cause = cause == SQLITE_IOERR ? sqlite3_system_errno(database) : 0;
  if (cause == SQLITE_FULL || system_cause == ENOSPC || system_cause == EDQUOT)
    code = ERROR_DISK_FULL;
  else if (cause == SQLITE_CORRUPT || cause == SQLITE_NOTADB)
    code = ERROR_STORE_DAMAGED;
  return FAIL(error, code, "the job database: %s", sqlite3_errmsg(database));
}

static bool run_script(sqlite3 *database, const char *sql, Error *error) {
  return sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK ||
         fail_database(database, error);
}

static bool read_version(Connection *connection, size_t *version, Error *error) {
  SCOPED(statement_release)
  sqlite3_stmt *statement = statement_bind(connection, error, "PRAGMA user_version", "");
  bool has_row = false;
  if (!statement || !statement_step(statement, &has_row, error))
    return false;
  *version = (size_t)sqlite3_column_int64(statement, 0);
  return true;
}

// SQLite would notice damage only when a request reached it. This reads the whole database.
static bool check_integrity(Connection *connection, Error *error) {
  SCOPED(statement_release)
  sqlite3_stmt *statement = statement_bind(connection, error, "PRAGMA integrity_check(1)", "");
  bool has_row = false;
  if (!statement || !statement_step(statement, &has_row, error))
    return false;
  const char *finding = (const char *)sqlite3_column_text(statement, 0);
  if (!finding)
    return FAIL_MEMORY(error);
  const char *heading_end = strchr(finding, '\n');
  return strcmp(finding, "ok") == 0 ||
         FAIL(error, ERROR_STORE_DAMAGED, "the job database is damaged: %s",
              heading_end ? heading_end + 1 : finding);
}

// The transaction asks to write even with nothing to migrate, so a read-only database is refused.
static bool migrate(Connection *connection, Error *error) {
  size_t version = 0;
  if (!read_version(connection, &version, error))
    return false;
  if (version > COUNT_OF(migrations))
    return FAIL(error, ERROR_UNSUPPORTED_VERSION,
                "the store has version %zu, from a newer irstatd; this one reads up to version %zu",
                version, COUNT_OF(migrations));
  if (!check_integrity(connection, error) ||
      !run_script(connection->database, "PRAGMA journal_mode = WAL; BEGIN IMMEDIATE", error))
    return false;
  for (; version < COUNT_OF(migrations); version++)
    if (!run_script(connection->database, migrations[version], error))
      return false;
  return run_script(connection->database, "COMMIT", error);
}

static bool connect_to(Connection *connection, const char *path, Error *error) {
  int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  if (sqlite3_open_v2(path, &connection->database, flags, NULL) != SQLITE_OK ||
      sqlite3_busy_timeout(connection->database, BUSY_TIMEOUT_MS) != SQLITE_OK)
    return fail_database(connection->database, error);
  return run_script(connection->database, "PRAGMA foreign_keys = ON", error) &&
         connection_sync_commits(connection, true, error);
}

// Deleting a job is a commit too, and it is most needed once the disk is full. The daemon can run
// without this room, so a failure is passed over.
static void reserve_room_for_commits(sqlite3 *database) {
  const char *log_path = sqlite3_filename_wal(sqlite3_db_filename(database, "main"));
  SCOPED(file_close) int log_file = open(log_path, O_WRONLY | O_CLOEXEC);
  if (log_file >= 0)
    (void)fallocate(log_file, FALLOC_FL_KEEP_SIZE, 0, LOG_ROOM);
}

bool database_open(const char *path, bool syncs, Error *error) {
  never_syncs = !syncs;
  Connection *writer = &connections[CONNECTION_MAIN];
  if (!connect_to(writer, path, error) || !migrate(writer, error))
    return FAIL_WITHIN(error, "%s", path);
  reserve_room_for_commits(writer->database);
  return connect_to(&connections[CONNECTION_LOOKUP], path, error);
}

int64_t connection_change_count(const Connection *connection) {
  return sqlite3_total_changes64(connection->database);
}

void database_close(void) {
  for (Connection *each = connections; each < connections + CONNECTION_COUNT; each++) {
    for (size_t i = 0; i < each->prepared.count; i++)
      sqlite3_finalize(each->prepared.items[i].statement);
    array_free(&each->prepared);
    sqlite3_close(each->database);
    each->database = NULL;
  }
}

Connection *connection_acquire(ConnectionKind kind) {
  pthread_mutex_lock(&connections[kind].lock);
  connections[kind].handovers++;
  return &connections[kind];
}

void connection_release(Connection **connection) {
  if (!sqlite3_get_autocommit((*connection)->database))
    sqlite3_exec((*connection)->database, "ROLLBACK", NULL, NULL, NULL);
  (*connection)->handovers++;
  pthread_mutex_unlock(&(*connection)->lock);
}

uint64_t connection_handovers(ConnectionKind kind) {
  return connections[kind].handovers;
}

bool connection_sync_commits(Connection *connection, bool sync, Error *error) {
  if (never_syncs)
    return run_script(connection->database, "PRAGMA synchronous = OFF", error);
  return run_script(connection->database,
                    sync ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL", error);
}

static sqlite3_stmt *prepare(Connection *connection, const char *sql, Error *error) {
  for (size_t i = 0; i < connection->prepared.count; i++)
    if (connection->prepared.items[i].sql == sql)
      return connection->prepared.items[i].statement;
  Prepared prepared = {.sql = sql};
  if (sqlite3_prepare_v2(connection->database, sql, -1, &prepared.statement, NULL) != SQLITE_OK)
    fail_database(connection->database, error);
  else if (ARRAY_PUSH(&connection->prepared, prepared, error))
    return prepared.statement;
  sqlite3_finalize(prepared.statement);
  return NULL;
}

sqlite3_stmt *statement_bind(Connection *connection, Error *error, const char *sql,
                             const char *types, ...) {
  sqlite3_stmt *statement = prepare(connection, sql, error);
  if (!statement)
    return NULL;
  int status = SQLITE_OK;
  va_list values;
  va_start(values, types);
  for (int i = 0; types[i] && status == SQLITE_OK; i++)
    status = types[i] == 'i'
                 ? sqlite3_bind_int64(statement, i + 1, va_arg(values, int64_t))
                 : sqlite3_bind_text(statement, i + 1, va_arg(values, const char *), -1, NULL);
  va_end(values);
  return status == SQLITE_OK || fail_database(connection->database, error) ? statement : NULL;
}

void statement_release(sqlite3_stmt **statement) {
  sqlite3_reset(*statement);
}

bool statement_step(sqlite3_stmt *statement, bool *has_row, Error *error) {
  int status = sqlite3_step(statement);
  *has_row = status == SQLITE_ROW;
  return *has_row || status == SQLITE_DONE || fail_database(sqlite3_db_handle(statement), error);
}

bool statement_finish(sqlite3_stmt *statement, Error *error) {
  bool has_row = false;
  bool finished = statement && statement_step(statement, &has_row, error);
  statement_release(&statement);
  return finished;
}
