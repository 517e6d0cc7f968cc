// Rewrites the symbol and prose cells of rows with readable names.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/names/demangle.h"
#include "analysis/table/schema.h"

typedef struct Demangler Demangler;

MUST_CHECK Demangler *demangler_new(Speller *spell, Arena *arena, Error *error);
// The new cells are valid until the next call.
MUST_CHECK bool demangle_row(Demangler *demangler, Schema schema, Value *row, Error *error);

static inline bool column_holds_names(const Column *column) {
  return column->type == TYPE_SYMBOL || column->type == TYPE_PROSE;
}
