// The size of the machine code that llc makes.
#include "analysis/stats/ir/tables.h"

static const Column columns[] = {
    ORIGIN_COLUMNS, COLUMN("lowered_size", INTEGER, SUM, "Bytes in all the text sections")};

ANALYSIS(get_lowered_size) = {
    .name = "get_lowered_size",
    .version = 1,
    .help = "The bytes of machine code that llc makes of each module",
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_IR, .cost = COST_OF_LOWERING},
    .map = map_lowered_size,
};
