// What opt's print<structural-hash><detailed> says of a whole module.
#include "analysis/stats/ir/tables.h"

static const Column columns[] = {ORIGIN_COLUMNS, HASH_COLUMN("module_hashes")};

static bool map(Mapping *mapping, Error *error) {
  const Hashes *hashes = shared_hashes(mapping, AS_GIVEN, error);
  if (hashes)
    map_row(mapping, (Value[]){value_text(hashes->module)});
  return hashes != NULL;
}

ANALYSIS(module_hashes) = {
    .name = "module_hashes",
    .version = 1,
    .help = "LLVM's detailed structural hash of each module",
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_IR, .cost = COST_OF_READING_IR},
    .map = map,
};
