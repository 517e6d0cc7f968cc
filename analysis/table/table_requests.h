// The tasks that make a table from other tables, as the daemon writes them and a worker reads them.
// A writer returns the task. A reader fails on a missing member, and borrows from the task.
#pragma once

#include "analysis/base/json.h"
#include "analysis/table/table_stream.h"

typedef struct {
  TableSource table;
  Shape shape;
} QueryRequest;

typedef struct {
  const char *type;
  const char *job_ids[2]; // The base's and the head's, as are the tables.
  TableSource tables[2];
  bool with_unchanged;
  bool as_size_diff;
} CompareRequest;

typedef struct {
  const char *id;
  const char *time;
  json_t *labels;
  TableSource table;
  const char *cache;  // The directory that keeps its totals, or NULL.
  const char *holder; // The job that has the table: this one, or one that has joined it.
  const char *gap;    // If set, why it has no table.
} TrendJob;

typedef struct {
  const char *type;
  json_t *jobs; // An array of what trend_job_write gives, oldest first.
  Shape shape;
  bool with_gaps;
} TrendRequest;

typedef struct {
  const char *job; // What SQL qualifies it by, or empty.
  const char *name;
  TableSource source;
} NamedTable;

typedef struct {
  Text sql; // It ends in NUL.
  NamedTable *tables;
  size_t count;
  const char *known; // The names of all the jobs' tables, for an error.
} StatementRequest;

// Whether the name stands in the SQL as a word, in any case. The SQL must end in NUL.
bool sql_mentions(Text sql, const char *name);

MUST_CHECK json_t *statement_request_write(const StatementRequest *request, Error *error);
MUST_CHECK json_t *query_request_write(const QueryRequest *request, Error *error);
MUST_CHECK json_t *compare_request_write(const CompareRequest *request, Error *error);
MUST_CHECK json_t *trend_request_write(const TrendRequest *request, Error *error);
MUST_CHECK json_t *trend_job_write(const TrendJob *job, Error *error);

MUST_CHECK bool statement_request_read(const json_t *task, Arena *arena, StatementRequest *request,
                                       Error *error);
MUST_CHECK bool query_request_read(const json_t *task, Arena *arena, QueryRequest *request,
                                   Error *error);
MUST_CHECK bool compare_request_read(const json_t *task, Arena *arena, CompareRequest *request,
                                     Error *error);
MUST_CHECK bool trend_request_read(const json_t *task, Arena *arena, TrendRequest *request,
                                   Error *error);
MUST_CHECK bool trend_job_read(const json_t *item, Arena *arena, TrendJob *job, Error *error);

// Opens the file at the table's `path` until the arena is freed. The readers leave it closed.
MUST_CHECK bool table_open(TableSource *table, Arena *arena, Error *error);

// Each of these tasks ends its table with a summary, so that the file can be cached by itself.
typedef struct {
  uint64_t rows;
  uint64_t total_rows; // Of a page: the count before `offset` and `limit`.
  bool has_hashes;     // Of a comparison: whether it compared hashes of IR.
} TableSummary;

// Writes the summary, and ends the row file.
MUST_CHECK bool table_end(RowWriter *writer, TableSummary summary, Error *error);
MUST_CHECK bool table_read_summary(Section table, TableSummary *summary, Error *error);
