// A table for a person to read: aligned, and no wider than the terminal.
#pragma once

#include "analysis/base/buffer.h"
#include "analysis/base/json.h"

typedef struct {
  const json_t *described; // The analysis's columns in the catalogue, which give their roles.
  const char *sort;        // The columns to sort by are the last to be left out.
  bool is_chosen;          // The user named the columns, so even an empty one is shown.
} TableHints;

// Prints a table in the API's JSON, and then says which rows and columns it left out.
MUST_CHECK bool table_print(const json_t *table, TableHints hints, Error *error);

// Appends visible text as indented lines of at most `width` cells, or as one line if that is 0.
void append_wrapped(Buffer *out, Text visible, size_t indent, size_t width);
