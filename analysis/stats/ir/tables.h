// The columns and rows that several IR analyses have in common.
#pragma once

#include "analysis/stats/ir/shared.h"

// `joined` is DROPPED or IN_NAME: what `names=joined` does with the function's name.
#define FUNCTION_COLUMN(joined)                                                                    \
  {"function", TYPE_SYMBOL, MERGE_KEY, "The function; @N if it has no name", JOINED_##joined}

// These two lists end in a comma.
#define PROPERTY_COLUMNS FUNCTION_PROPERTIES(PROPERTY_COLUMN)
#define PROPERTY_COLUMN(name, merge, help) COLUMN(#name, INTEGER, merge, help),
#define OPCODE_COLUMNS OPCODES(OPCODE_COLUMN)
#define OPCODE_COLUMN(name) COLUMN(#name, INTEGER, SUM, #name " instructions"),

// A row of FUNCTION_COLUMN and PROPERTY_COLUMNS.
void map_function_properties(Mapping *mapping, Text function, const Properties *properties);
// A row of FUNCTION_COLUMN and OPCODE_COLUMNS.
void map_function_opcodes(Mapping *mapping, Text function, const OpcodeCounts *opcodes);
// A row of OPCODE_COLUMNS, summed over the functions.
void map_module_opcodes(Mapping *mapping, const Survey *survey);
