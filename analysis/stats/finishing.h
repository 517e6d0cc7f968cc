// What the finish step of an analysis can do with all the mapped rows. The worker implements it.
// Failed reads and writes are sticky: the worker checks for them afterwards.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/table/groups.h"

// A merge of more mapped rows than this sorts them with finish_select, and takes so many at a time.
enum { ROWS_IN_MEMORY = 250000 };

typedef struct {
  const void *settings;
  Schema mapped_columns;
  Arena *arena; // Freed when the finish step returns.
} Finishing;

// The next mapped row in the order of the inputs, ORIGIN_COLUMNS included, or NULL after the last.
// It is valid until the next call. The rows of map_bytes are ORIGIN_COLUMNS and the bytes.
const Value *finish_next(Finishing *finishing);
void finish_rewind(Finishing *finishing);
// From now on finish_next gives the rows of a SELECT, which has the mapped columns. It reads the
// table `mapped`, which is as query/engine.h describes. What it sorts, groups and joins spills to
// disk, so it suits a merge whose groups grow with the corpus. Call it at most once.
MUST_CHECK bool finish_select(Finishing *finishing, const char *sql, Error *error);
// Adds all the mapped rows to `groups`, whose schema is `mapped_columns`.
MUST_CHECK bool finish_group(Finishing *finishing, Groups *groups, Error *error);
int64_t finish_tally(const Finishing *finishing, const char *name);

// Replaces the descriptor's columns. Call it before the first row, with columns that last the step.
void finish_columns(Finishing *finishing, Schema columns);
// A value for each column, ORIGIN_COLUMNS included. The row is copied.
void finish_row(Finishing *finishing, const Value *row);
// Gives each row of `groups`, and leaves it empty and ready for more.
void finish_groups(Finishing *finishing, Groups *groups);
void finish_bytes(Finishing *finishing, Text bytes);
// Replaces the descriptor's media type, and names the file. Headers carry both as they are.
MUST_CHECK bool finish_as_file(Finishing *finishing, const char *media_type, const char *name,
                               Error *error);
void finish_warning(Finishing *finishing, const char *format, ...) PRINTF_LIKE(2);

// Gives the rows of such a SELECT as the result's.
MUST_CHECK bool finish_by_selecting(Finishing *finishing, const char *sql, Error *error);
// A ready-made finish step: merges the rows by their keys, in order of first appearance.
MUST_CHECK bool finish_by_merging(Finishing *finishing, Error *error);
// The finish step of an analysis that has none: the mapped rows as they are, without decoding them.
MUST_CHECK bool finish_by_copying(Finishing *finishing, Error *error);
