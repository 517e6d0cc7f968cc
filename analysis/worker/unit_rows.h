// Units as the rows of a plan.
#pragma once

#include "analysis/input/listing.h"
#include "analysis/table/row_file.h"

void unit_write(RowWriter *writer, const Unit *unit);
// Gives the next unit, in the arena, or sets `*unit` to NULL after the last.
MUST_CHECK bool unit_read(RowReader *reader, Arena *arena, Unit **unit, Error *error);
