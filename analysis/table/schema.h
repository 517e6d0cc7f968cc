// Typed tables: columns, and the values in a row.
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/text.h"

// The numbers of these three enums are part of the row file format: add only at the end.
typedef enum {
  TYPE_TEXT,
  TYPE_SYMBOL, // Text that `demangle=1` rewrites.
  TYPE_INTEGER,
  TYPE_UNSIGNED, // Merges by MERGE_MAX, MERGE_MIN or MERGE_SAME only.
  TYPE_REAL,
  TYPE_BOOLEAN,
  TYPE_PROSE, // Text with symbols among its words, which `demangle=1` rewrites.
  TYPE_COUNT
} ColumnType;

// What becomes of a column when rows are grouped. Nulls take no part.
typedef enum {
  MERGE_KEY, // It identifies the row.
  MERGE_SUM, // For a boolean: the number of rows where it is true.
  MERGE_MAX,
  MERGE_MIN,
  MERGE_SAME, // The value that all the rows share, else null.
  MERGE_NONE, // A ratio, which no rule gives for a group: rollups drop it, and Groups nulls it.
  MERGE_COUNT
} MergeRule;

// What `names=joined` does with a column.
typedef enum { JOINED_KEPT, JOINED_DROPPED, JOINED_IN_NAME, JOINED_COUNT } JoinedRole;

// What a comparison does with a column. Row files hold neither this nor the meaning below: both
// come from the analysis's descriptor, and so also apply to results that are already stored.
typedef enum {
  ROLE_FIGURE,      // It is compared, and a number gets a difference.
  ROLE_IDENTITY,    // It must agree for two rows to be paired.
  ROLE_POSITION,    // It orders the rows of one identity, and may shift between builds.
  ROLE_EXPLANATION, // It tells where or why. It is shown, but makes no row a changed one.
} ColumnRole;

// What a column's cells stand for, where a comparison or the web page needs to know.
typedef enum {
  MEANS_OTHER,
  MEANS_PROJECT,
  MEANS_MODULE,
  MEANS_FILE,     // A source file, alone or as FILE:LINE:COLUMN.
  MEANS_FUNCTION, // The function that the row is about.
  MEANS_LINE,
  MEANS_COLUMN,
  MEANS_SITE,     // The number of an allocation site.
  MEANS_NAME,     // Any other name from the program.
  MEANS_HASH,     // A hash of IR, which each LLVM version computes differently.
  MEANS_SENTENCE, // Words for people.
  MEANS_CALLEE,   // A function that the row is about as something called.
  MEANS_GROUP,    // A source file, perhaps with a line, that remarks are grouped by.
  MEANS_COUNT
} ColumnMeaning;

typedef struct {
  const char *name;
  ColumnType type;
  MergeRule merge;
  const char *help;
  JoinedRole joined;
  ColumnRole role;
  ColumnMeaning meaning;
} Column;

typedef struct {
  const Column *columns;
  size_t count;
} Schema;

enum { SCHEMA_MAX_COLUMNS = 1000 };

#define SCHEMA_OF(array) {array, COUNT_OF(array)}
// clang-format off
#define FULL_COLUMN(role, meaning, joined, name, type, merge, help)                                \
  {name, TYPE_##type, MERGE_##merge, help, JOINED_##joined, ROLE_##role, MEANS_##meaning}
#define COLUMN_AS(role, meaning, name, type, merge, help)                                          \
  FULL_COLUMN(role, meaning, KEPT, name, type, merge, help)
// The usual column: an identity if it is a key, and otherwise a figure.
#define COLUMN(name, type, merge, help)                                                            \
  {name, TYPE_##type, MERGE_##merge, help, JOINED_KEPT,                                            \
   MERGE_##merge == MERGE_KEY ? ROLE_IDENTITY : ROLE_FIGURE, MEANS_OTHER}
// `joined` is DROPPED or IN_NAME: what `names=joined` does with the function's name.
#define FUNCTION_COLUMN(joined, help)                                                              \
  FULL_COLUMN(IDENTITY, FUNCTION, joined, "function", SYMBOL, KEY, help)

// A table that starts with these two says which input each row came from. They are stored once per
// input and not in the rows, so that a cached row serves the same bytes under any name.
#define ORIGIN_COLUMNS                                                                             \
  FULL_COLUMN(IDENTITY, PROJECT, IN_NAME, "project", TEXT, KEY,                                    \
              "The project; empty for an upload"),                                                 \
  FULL_COLUMN(IDENTITY, MODULE, IN_NAME, "module", TEXT, KEY,                                      \
              "The input's path in the project or upload")
// clang-format on
enum { ORIGIN_COLUMN_COUNT = 2 };

// The column's type says which member holds the value. A boolean is the integer 0 or 1.
typedef struct {
  union {
    Text text;
    int64_t integer;
    uint64_t natural;
    double real;
  };
  bool is_null;
} Value;

static inline Value value_text(Text text) {
  return (Value){.text = text};
}

static inline Value value_string(const char *string) {
  return value_text(text_of(string));
}

static inline Value value_integer(int64_t integer) {
  return (Value){.integer = integer};
}

static inline Value value_unsigned(uint64_t natural) {
  return (Value){.natural = natural};
}

static inline Value value_real(double real) {
  return (Value){.real = real};
}

static inline Value value_null(void) {
  return (Value){.is_null = true};
}

static inline Value value_unless_empty(Text text) {
  return text.size ? value_text(text) : value_null();
}

static inline bool type_is_text(ColumnType type) {
  return type == TYPE_TEXT || type == TYPE_SYMBOL || type == TYPE_PROSE;
}

// Nulls come first; text is in bytewise order.
int value_compare(ColumnType type, const Value *a, const Value *b);

const char *column_type_name(ColumnType type);
const char *merge_rule_name(MergeRule rule);
const char *column_role_name(ColumnRole role);
// NULL for MEANS_OTHER.
const char *column_meaning_name(ColumnMeaning meaning);

// ORIGIN_COLUMN_COUNT if the schema starts with ORIGIN_COLUMNS, else 0.
size_t schema_origin_count(Schema schema);
// The columns that are stored in each row.
Schema schema_without_origin(Schema schema);
bool schema_has(Schema schema, const char *name);
// An unknown name is ERROR_UNKNOWN_COLUMN, and the message offers the nearest one.
MUST_CHECK bool schema_find(Schema schema, Text name, size_t *index, Error *error);
