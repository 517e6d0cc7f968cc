// A result of one of the two builds, in memory.
#pragma once

#include "analysis/compare/comparison.h"
#include "analysis/compare/identity.h"
#include "analysis/table/job_outcome.h"

// A source file, as one module names it.
typedef struct {
  Text module;
  Text path;
  Text text; // Empty unless it is among the build's inputs.
} SourceFile;

// What the job of one build was given, and what it made.
typedef struct {
  const JobOutcome *outcome;
  const char *path;     // Its file of results.
  const json_t *inputs; // For read_sources, which fills in each text.
  bool (*read_sources)(const json_t *inputs, SourceFile *files, size_t count, Arena *arena,
                       Error *error);
} BuildResults;

// A result that failed or is missing has no columns and no rows.
typedef struct {
  const char *type;
  Schema schema;
  size_t locating[MEANS_COUNT]; // The column that says where a row is, or NO_COLUMN.
  ARRAY(const Value *) rows;
  Arena arena;
  Error *failure; // Asking for a column that is not there sets it.
} Table;

void table_free(Table *table);
// `failure` must outlast the table.
MUST_CHECK bool table_load(BuildResults results, const char *type, Table *table, Error *failure);

// The same, but it keeps no rows. Each lasts only while `visit` has it.
MUST_CHECK bool table_visit(BuildResults results, const char *type, Table *table,
                            bool (*visit)(void *context, const Value *row, Error *error),
                            void *context, Error *failure);

// What the row is about, and its line, from the columns that the analysis declares for that.
Identity table_identity(const Table *table, const Value *row);
uint64_t table_line(const Table *table, const Value *row);

// The index of a column that may be missing, or NO_COLUMN.
size_t table_column(const Table *table, const char *name);
// The cell of a column that must be there. A null cell reads as empty text and as 0.
Value table_cell(const Table *table, const Value *row, const char *name);
Text table_text(const Table *table, const Value *row, const char *name);
int64_t table_integer(const Table *table, const Value *row, const char *name);

// For each row of a table, its number among the identities.
typedef ARRAY(size_t) RowSubjects;

// One type's table in each build, and what their rows are about.
typedef struct {
  Table tables[SIDE_COUNT];
  Identities identities;
  RowSubjects subjects[SIDE_COUNT];
} TablePair;

void table_pair_free(TablePair *pair);
// Fills in the rest from the two tables.
MUST_CHECK bool tables_pair(TablePair *pair, Error *error);
