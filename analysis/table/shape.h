// What a client asks of a table: which rows, grouped and ordered how, and which columns.
#pragma once

#include "analysis/base/pattern.h"

typedef enum {
  OPERATOR_EQ,
  OPERATOR_NE,
  OPERATOR_LT,
  OPERATOR_LE,
  OPERATOR_GT,
  OPERATOR_GE,
  OPERATOR_CONTAINS,
  OPERATOR_MATCHES,
} Operator;

typedef struct Condition {
  Text column;
  Operator test;
  Text value;             // Unescaped, and followed by NUL. The column's type says how to read it.
  Text spelling;          // The value as it was given, which is what a pattern is made from.
  const Pattern *pattern; // For OPERATOR_MATCHES.
  bool is_having;         // It is tested after the rollup.
  struct Condition *next;
} Condition;

typedef struct {
  Text name;
  bool descending; // In `sort` only.
} ColumnName;

typedef struct {
  ColumnName *items;
  size_t count;
} ColumnNames;

// A parameter as it was given. These are what a worker is sent, and it parses them again.
typedef struct ShapeArgument {
  const char *name;
  Text value;
  struct ShapeArgument *next;
} ShapeArgument;

// A zeroed shape is the whole table. A shape serves one thread at a time.
typedef struct {
  ColumnNames columns;
  Condition *conditions;
  bool has_rollup;
  ColumnNames rollup;
  unsigned digits; // The leading digits by which a rollup groups numbers; 0 for all of them.
  ColumnNames sort;
  bool has_limit;
  uint64_t limit;
  uint64_t offset;
  bool exact;
  bool lacks_header;
  bool joined;
  bool demangle;
  bool adds_readable; // demangle=both
  ShapeArgument *arguments;
  unsigned given; // A bit for each of SHAPE_PARAMETER_NAMES.
} Shape;

#define SHAPE_PARAMETER_NAMES                                                                      \
  "columns", "where", "rollup", "sort", "limit", "offset", "exact", "names", "demangle", "digits", \
      "having", "header"

// Checks all that can be checked without the table, and copies what it keeps into the arena. Only
// `where` and `having` may be given twice.
MUST_CHECK bool shape_set(Shape *shape, Arena *arena, Text name, Text value, Error *error);
// Whether it filters, groups or sorts.
bool shape_reads_every_row(const Shape *shape);
// Whether it asks for more than a table stream can do in a time that is bounded by the reply's
// size.
bool shape_needs_worker(const Shape *shape);
