#include "daemon/store/records.h"

#include "daemon/store/database.h"

// A job is undecided while a gate that began after its last verdict is under way. That is not
// written in the job's row, so a gate that fails has nothing to put back.
#define VERDICT                                                                                    \
  "iif(EXISTS (SELECT 1 FROM gates WHERE head IN (jobs.id, jobs.origin) AND gates.sequence > "     \
  "jobs.last_gate), "                                                                              \
  "'" UNDECIDED "', verdict)"

#define SELECT_RECORDS                                                                             \
  "SELECT id, state, created_at, started_at, finished_at, pinned, request, outcome, "              \
  "auxiliary, " VERDICT " FROM jobs "

// ?1 is a JSON array of states, ?2 an object of labels, and ?3 is `only_baselines`.
#define MATCHING_FILTER                                                                            \
  "WHERE NOT auxiliary AND joins IS NULL AND (NOT ?3 OR ifnull(" VERDICT ", 'pass') = 'pass') "    \
  "AND state IN (SELECT value FROM json_each(?1)) AND NOT EXISTS ("                                \
  "  SELECT 1 FROM json_each(?2) AS wanted WHERE NOT EXISTS ("                                     \
  "    SELECT 1 FROM labels WHERE job = jobs.sequence"                                             \
  "      AND labels.key = wanted.key AND labels.value = wanted.value)) "

void records_free(JobRecords *records) {
  for (size_t i = 0; i < records->count; i++)
    record_free(&records->items[i]);
  array_free(records);
}

static Text column_text(sqlite3_stmt *statement, int column) {
  const char *data = (const char *)sqlite3_column_text(statement, column);
  return data ? (Text){data, (size_t)sqlite3_column_bytes(statement, column)} : TEXT("");
}

static bool read_record(sqlite3_stmt *row, JobRecord *record, Error *error) {
  *record = (JobRecord){.created_at = sqlite3_column_int64(row, 2),
                        .started_at = sqlite3_column_int64(row, 3),
                        .finished_at = sqlite3_column_int64(row, 4),
                        .pinned = sqlite3_column_int(row, 5),
                        .auxiliary = sqlite3_column_int(row, 8)};
  Text verdict = column_text(row, 9);
  memcpy(record->verdict, verdict.data, smaller(verdict.size, sizeof record->verdict - 1));
  if (job_id_parse(column_text(row, 0), &record->id, error) &&
      job_state_named(column_text(row, 1), &record->state, error) &&
      (record->request = job_request_parse(json_parse(column_text(row, 6), error), error)) &&
      (!job_state_has_ended(record->state) ||
       (record->outcome = job_outcome_parse(json_parse(column_text(row, 7), error), error))))
    return true;
  error->code = ERROR_STORE_DAMAGED;
  return FAIL_WITHIN(error, "the record of job %s is damaged", record->id.text);
}

bool records_get(JobId id, JobRecord *record, Error *error) {
  SCOPED(connection_release) Connection *connection = connection_acquire(CONNECTION_LOOKUP);
  SCOPED(statement_release)
  sqlite3_stmt *row =
      statement_bind(connection, error, SELECT_RECORDS "WHERE id = ?", "s", id.text);
  bool found = false;
  if (!row || !statement_step(row, &found, error))
    return false;
  return found ? read_record(row, record, error)
               : FAIL(error, ERROR_NOT_FOUND, "there is no job '%s'", id.text);
}

bool records_get_by_key(const char *idempotency_key, JobRecord *record, Error *error) {
  SCOPED(connection_release) Connection *connection = connection_acquire(CONNECTION_LOOKUP);
  SCOPED(statement_release)
  sqlite3_stmt *row = statement_bind(
      connection, error, SELECT_RECORDS "WHERE json_extract(request, '$.idempotency_key') = ?", "s",
      idempotency_key);
  bool found = false;
  if (!row || !statement_step(row, &found, error))
    return false;
  return found ? read_record(row, record, error)
               : FAIL(error, ERROR_NOT_FOUND, "no job has the key '%s'", idempotency_key);
}

bool records_fail_if_deleted(JobId id, Error *error) {
  SCOPED(record_free) JobRecord record = {0};
  Error absence;
  if (!records_get(id, &record, &absence) && absence.code == ERROR_NOT_FOUND)
    *error = absence;
  return false;
}

typedef struct {
  const char *states;
  const char *labels;
} FilterText;

static bool print_filter(const JobFilter *filter, Arena *arena, FilterText *text, Error *error) {
  SCOPED(json_release) json_t *states = json_array();
  for (JobState state = 0; state < JOB_STATE_COUNT; state++)
    if ((filter->states == 0 || filter->states & STATE_BIT(state)) &&
        !json_push(states, json_string(job_state_name(state)), error))
      return false;
  text->states = json_print(states, arena, error);
  text->labels = filter->labels ? json_print(filter->labels, arena, error) : "{}";
  return text->states && text->labels;
}

static bool read_records(sqlite3_stmt *rows, JobRecords *found, Error *error) {
  for (bool has_row = false; rows && statement_step(rows, &has_row, error);) {
    if (!has_row)
      return true;
    if (!ARRAY_PUSH(found, (JobRecord){0}, error) ||
        !read_record(rows, &found->items[found->count - 1], error))
      break;
  }
  return false;
}

bool records_find(const JobFilter *filter, JobRecords *found, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  FilterText text;
  if (!print_filter(filter, &arena, &text, error))
    return false;
  const char *sql = filter->only_baselines ? SELECT_RECORDS
                        "INDEXED BY jobs_by_place " MATCHING_FILTER
                        "ORDER BY ifnull(place, sequence) DESC, sequence DESC LIMIT ?4 OFFSET ?5"
                                           : SELECT_RECORDS
                        "NOT INDEXED " MATCHING_FILTER "ORDER BY sequence DESC LIMIT ?4 OFFSET ?5";
  SCOPED(connection_release) Connection *connection = connection_acquire(CONNECTION_MAIN);
  SCOPED(statement_release)
  sqlite3_stmt *rows =
      statement_bind(connection, error, sql, "ssiii", text.states, text.labels,
                     (int64_t)filter->only_baselines, filter->limit, filter->offset);
  return read_records(rows, found, error);
}

bool records_find_joined(JobId id, JobRecords *found, Error *error) {
  SCOPED(connection_release) Connection *connection = connection_acquire(CONNECTION_LOOKUP);
  SCOPED(statement_release)
  sqlite3_stmt *rows = statement_bind(
      connection, error, SELECT_RECORDS "WHERE joins = ? ORDER BY sequence DESC", "s", id.text);
  return read_records(rows, found, error);
}

bool records_list_ids(const JobFilter *filter, JobIds *ids, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  FilterText text;
  if (!print_filter(filter, &arena, &text, error))
    return false;
  SCOPED(connection_release) Connection *connection = connection_acquire(CONNECTION_MAIN);
  SCOPED(statement_release)
  sqlite3_stmt *rows =
      statement_bind(connection, error,
                     "SELECT id FROM jobs " MATCHING_FILTER
                     "ORDER BY ifnull(json_extract(request, '$.copy.time'), created_at), "
                     "ifnull(place, sequence), sequence",
                     "ssi", text.states, text.labels, (int64_t)filter->only_baselines);
  for (bool has_row = false; rows && statement_step(rows, &has_row, error);) {
    if (!has_row)
      return true;
    JobId id;
    if (!job_id_parse(column_text(rows, 0), &id, error) || !ARRAY_PUSH(ids, id, error))
      break;
  }
  return false;
}

bool records_count(const JobFilter *filter, int64_t *count, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  FilterText text;
  if (!print_filter(filter, &arena, &text, error))
    return false;
  SCOPED(connection_release) Connection *connection = connection_acquire(CONNECTION_MAIN);
  SCOPED(statement_release)
  sqlite3_stmt *row =
      statement_bind(connection, error, "SELECT count(*) FROM jobs " MATCHING_FILTER, "ssi",
                     text.states, text.labels, (int64_t)filter->only_baselines);
  bool has_row = false;
  if (!row || !statement_step(row, &has_row, error))
    return false;
  *count = sqlite3_column_int64(row, 0);
  return true;
}

// A job that has been deleted meanwhile has left no verdict, so its copy can be no baseline.
static bool mark_as_copy(Connection *connection, const JobRecord *record, Error *error) {
  const JobRequest *request = record->request;
  return EXECUTE(
      connection, error,
      "UPDATE jobs SET origin = ?2, joins = iif(?4, ?3, NULL), (place, last_gate, verdict) = ("
      "  SELECT ifnull(input.place, input.sequence), ifnull(input.last_gate, 0),"
      "    ifnull(jobs.verdict, iif(input.id IS NULL, '" UNDECIDED "', input.verdict))"
      "  FROM (SELECT 1) LEFT JOIN jobs AS input ON input.id = ?3) WHERE id = ?1",
      "sssi", record->id.text, request->origin, request->input, (int64_t)request->joins);
}

// The caller has begun a transaction.
static bool insert_record(Connection *connection, const JobRecord *record, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *request = json_print(record->request->document, &arena, error);
  return request &&
         EXECUTE(connection, error,
                 "INSERT INTO jobs (id, state, created_at, request, auxiliary, verdict) "
                 "VALUES (?, 'queued', ?, ?, ?, nullif(?, ''))",
                 "sisis", record->id.text, record->created_at, request, (int64_t)record->auxiliary,
                 record->verdict) &&
         EXECUTE(connection, error,
                 "INSERT INTO labels SELECT last_insert_rowid(), key, value "
                 "FROM json_each(?, '$.labels')",
                 "s", request) &&
         (!record->request->origin || mark_as_copy(connection, record, error));
}

bool records_insert(const JobRecord *record, Error *error) {
  SCOPED(connection_release) Connection *connection = connection_acquire(CONNECTION_MAIN);
  return EXECUTE(connection, error, "BEGIN", "") && insert_record(connection, record, error) &&
         EXECUTE(connection, error, "COMMIT", "");
}

bool records_mark_started(JobId id, int64_t started_at, Error *error) {
  SCOPED(connection_release) Connection *connection = connection_acquire(CONNECTION_MAIN);
  if (!connection_sync_commits(connection, false, error))
    return false;
  bool marked =
      EXECUTE(connection, error, "UPDATE jobs SET state = 'running', started_at = ? WHERE id = ?",
              "is", started_at, id.text);
  return connection_sync_commits(connection, true, error) && marked;
}

bool records_mark_ended(const JobRecord *record, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *outcome = json_print(record->outcome->document, &arena, error);
  if (!outcome)
    return false;
  SCOPED(connection_release) Connection *connection = connection_acquire(CONNECTION_MAIN);
  return EXECUTE(connection, error,
                 "UPDATE jobs SET state = ?, finished_at = ?, outcome = ? WHERE id = ?", "siss",
                 job_state_name(record->state), record->finished_at, outcome, record->id.text);
}

bool records_pin(JobId id, bool pinned, Error *error) {
  SCOPED(connection_release) Connection *connection = connection_acquire(CONNECTION_MAIN);
  return EXECUTE(connection, error, "UPDATE jobs SET pinned = ? WHERE id = ?", "is",
                 (int64_t)pinned, id.text);
}

bool records_insert_gate(const GateRecord *gate, const JobRecord *const *jobs, Error *error) {
  SCOPED(connection_release) Connection *connection = connection_acquire(CONNECTION_MAIN);
  if (!EXECUTE(connection, error, "BEGIN", ""))
    return false;
  for (; *jobs; jobs++)
    if (!insert_record(connection, *jobs, error))
      return false;
  return EXECUTE(connection, error,
                 "INSERT INTO gates (base, head, base_auxiliary, head_auxiliary, rules) "
                 "VALUES (?, ?, ?, ?, ?)",
                 "sssss", gate->base.text, gate->head.text, gate->base_auxiliary.text,
                 gate->head_auxiliary.text, json_string_value(gate->rules)) &&
         EXECUTE(connection, error, "COMMIT", "");
}

static bool read_gate(sqlite3_stmt *row, GateRecord *gate, Arena *arena, Error *error) {
  Text rules = column_text(row, 4);
  return job_id_parse(column_text(row, 0), &gate->base, error) &&
         job_id_parse(column_text(row, 1), &gate->head, error) &&
         job_id_parse(column_text(row, 2), &gate->base_auxiliary, error) &&
         job_id_parse(column_text(row, 3), &gate->head_auxiliary, error) &&
         (sqlite3_column_type(row, 4) == SQLITE_NULL ||
          (gate->rules = json_adopt(arena, json_stringn(rules.data, rules.size), error)));
}

bool records_list_gates(GateRecords *gates, Arena *arena, Error *error) {
  SCOPED(connection_release) Connection *connection = connection_acquire(CONNECTION_MAIN);
  SCOPED(statement_release)
  sqlite3_stmt *rows = statement_bind(
      connection, error,
      "SELECT base, head, base_auxiliary, head_auxiliary, rules FROM gates ORDER BY sequence", "");
  for (bool has_row = false; rows && statement_step(rows, &has_row, error);) {
    if (!has_row)
      return true;
    GateRecord gate = {0};
    if (!read_gate(rows, &gate, arena, error) || !ARRAY_PUSH(gates, gate, error))
      break;
  }
  return false;
}

// Deleting the head's auxiliary job deletes the gate's row too.
bool records_end_gate(const GateRecord *gate, const char *verdict, Error *error) {
  SCOPED(connection_release) Connection *connection = connection_acquire(CONNECTION_MAIN);
  return EXECUTE(connection, error, "BEGIN", "") &&
         (!verdict || EXECUTE(connection, error,
                              "UPDATE jobs SET verdict = ?, last_gate = gates.sequence FROM gates "
                              "WHERE head_auxiliary = ? AND (id = head OR origin = head) AND "
                              "last_gate < gates.sequence",
                              "ss", verdict, gate->head_auxiliary.text)) &&
         EXECUTE(connection, error, "DELETE FROM jobs WHERE id IN (?, ?)", "ss",
                 gate->base_auxiliary.text, gate->head_auxiliary.text) &&
         EXECUTE(connection, error, "COMMIT", "");
}

bool records_delete(JobId id, Error *error) {
  SCOPED(connection_release) Connection *connection = connection_acquire(CONNECTION_MAIN);
  return EXECUTE(connection, error, "DELETE FROM jobs WHERE id = ? AND NOT auxiliary", "s",
                 id.text);
}

// Runs a DELETE that returns the id of at most one job.
static bool read_deleted_id(sqlite3_stmt *row, JobId *id, bool *found, Error *error) {
  if (!row || !statement_step(row, found, error))
    return false;
  return !*found || (job_id_parse(column_text(row, 0), id, error) && statement_finish(row, error));
}

// One statement chooses and deletes, so a pin either comes in time or finds no job.
bool records_delete_oldest(int64_t ended_before, JobId *id, bool *found, Error *error) {
  SCOPED(connection_release) Connection *connection = connection_acquire(CONNECTION_MAIN);
  SCOPED(statement_release)
  sqlite3_stmt *row =
      statement_bind(connection, error,
                     "DELETE FROM jobs WHERE sequence = (SELECT sequence FROM jobs"
                     "  WHERE finished_at > 0 AND pinned = 0 AND NOT auxiliary AND finished_at < ?"
                     "    AND joins IS NULL"
                     "  ORDER BY finished_at LIMIT 1) "
                     "RETURNING id",
                     "i", ended_before);
  return read_deleted_id(row, id, found, error);
}

bool records_delete_orphan(JobId *id, bool *found, Error *error) {
  SCOPED(connection_release) Connection *connection = connection_acquire(CONNECTION_MAIN);
  SCOPED(statement_release)
  sqlite3_stmt *row =
      statement_bind(connection, error,
                     "DELETE FROM jobs WHERE sequence = (SELECT sequence FROM jobs AS joined"
                     "  WHERE joins IS NOT NULL AND finished_at > 0"
                     "    AND NOT EXISTS (SELECT 1 FROM jobs WHERE id = joined.joins) LIMIT 1) "
                     "RETURNING id",
                     "");
  return read_deleted_id(row, id, found, error);
}

int64_t records_change_count(void) {
  SCOPED(connection_release) Connection *connection = connection_acquire(CONNECTION_MAIN);
  return connection_change_count(connection);
}

// Every write holds the main connection, so no way of changing a record can be overlooked.
uint64_t records_epoch(void) {
  uint64_t handovers = connection_handovers(CONNECTION_MAIN);
  return handovers % 2 ? EPOCH_UNSETTLED : handovers;
}
