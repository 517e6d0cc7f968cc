// A small stored table with every type of column, and a way to serve it.
#pragma once

#include "analysis/table/table_stream.h"

// The arena closes its file.
TableSource sample_table(Arena *arena);
// Formats the table to its end or its first error.
void serve_table(TableSource source, const Shape *shape, TableFormat format);
