// The columns that a client gets: `names=joined`, and then `columns`.
#pragma once

#include "analysis/table/table_stream.h"

typedef struct {
  Schema schema;
  // Where the cells are in an incoming row: first one for each column of `schema` but the joined
  // name, then the parts of that name.
  size_t *inputs;
  size_t input_count;
  bool is_whole; // The incoming row is the outgoing one.

  size_t name_place; // In `schema`; past its end if there is no joined name.
  struct NamePart *parts;
  size_t part_count;
  Text corpus_dir;
  const char *own_project;
  Buffer name;
  Value *row;
} Layout;

// `source` gives the paths for joined names.
MUST_CHECK Layout *layout_new(Schema incoming, const Shape *shape, const TableSource *source,
                              Arena *arena, Error *error);
// Says that incoming rows will hold just the layout's inputs, in their order.
void layout_narrow(Layout *layout);
// The outgoing row, valid until the next call.
MUST_CHECK const Value *layout_apply(Layout *layout, const Value *incoming, Error *error);
