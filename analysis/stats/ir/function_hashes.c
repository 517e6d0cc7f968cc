// What opt's print<structural-hash><detailed> says of each function.
#include "analysis/stats/ir/tables.h"

static const Column columns[] = {ORIGIN_COLUMNS, IR_FUNCTION_COLUMN(IN_NAME),
                                 HASH_COLUMN("function_hashes")};

ANALYSIS(function_hashes) = {
    .name = "function_hashes",
    .version = 1,
    .help = "LLVM's detailed structural hash of each function. Equal hashes do not prove equal "
            "code: see duplicates",
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_IR, .cost = COST_OF_READING_IR},
    .map = map_function_hashes,
};
