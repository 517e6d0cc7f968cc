// Every function's fingerprint, for finding one set's functions in another.
#include "analysis/stats/ir/tables.h"

static const Column columns[] = {
    ORIGIN_COLUMNS,
    IR_FUNCTION_COLUMN(IN_NAME),
    COLUMN_AS(FIGURE, HASH, "fingerprint", TEXT, SAME, "The same as in duplicates"),
    COLUMN("instructions", INTEGER, SUM, "The function's size"),
};

static bool map(Mapping *mapping, Error *error) {
  const ModuleCensus *module = NULL;
  const Fingerprints *fingerprints = shared_fingerprints(mapping, &module, error);
  for (size_t i = 0; fingerprints && i < fingerprints->count; i++) {
    DigestHex hex = digest_hex(&fingerprints->functions[i]);
    map_row(mapping, (Value[]){value_text(module->functions[i].name),
                               value_text((Text){hex.text, FINGERPRINT_DIGITS}),
                               value_integer(opcode_total(&module->functions[i].census.opcodes))});
  }
  return fingerprints != NULL;
}

ANALYSIS(function_fingerprints) = {
    .name = "function_fingerprints",
    .version = 1,
    .help =
        "A row for every function, with a fingerprint that only its copies share, as duplicates "
        "defines them. Join two jobs' tables to check a test set against a training set",
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_IR, .cost = 2 * COST_OF_PRINTING_IR},
    .map = map,
};
