// The functions and modules that stand more than once.
#include "analysis/stats/ir/tables.h"

// The mapped rows have the columns up to `instructions`.
enum { MAPPED_WIDTH = 6 };
static const Column columns[] = {
    ORIGIN_COLUMNS,
    IR_FUNCTION_COLUMN(IN_NAME),
    COLUMN("kind", TEXT, KEY, "function, or module for a whole one, whose function is empty"),
    COLUMN_AS(FIGURE, HASH, "fingerprint", TEXT, SAME, "What all the copies share"),
    COLUMN("instructions", INTEGER, SUM, "The size of this copy"),
    COLUMN("copies", INTEGER, SAME, "How often it stands in all"),
    COLUMN("wasted_instructions", INTEGER, SUM,
           "The size of a function that is not the first copy. Modules have 0, as their functions "
           "are listed too"),
    COLUMN_AS(EXPLANATION, PROJECT, "first_project", TEXT, SAME, "The first copy's project"),
    COLUMN_AS(EXPLANATION, MODULE, "first_module", TEXT, SAME, "The first copy's module"),
    COLUMN_AS(EXPLANATION, NAME, "first_function", SYMBOL, SAME, "The first copy's name"),
};

static void map_copy(Mapping *mapping, Text function, const Digest *digest, int64_t instructions) {
  DigestHex hex = digest_hex(digest);
  map_row(mapping,
          (Value[]){value_text(function), value_string(function.size ? "function" : "module"),
                    value_text((Text){hex.text, FINGERPRINT_DIGITS}), value_integer(instructions)});
}

static bool map(Mapping *mapping, Error *error) {
  const ModuleCensus *module = NULL;
  const Fingerprints *fingerprints = shared_fingerprints(mapping, &module, error);
  if (!fingerprints)
    return false;
  int64_t total = 0;
  for (size_t i = 0; i < fingerprints->count; i++) {
    int64_t instructions = opcode_total(&module->functions[i].census.opcodes);
    map_copy(mapping, module->functions[i].name, &fingerprints->functions[i], instructions);
    total += instructions;
  }
  map_copy(mapping, TEXT(""), &fingerprints->module, total);
  return true;
}

// Beside min(), SQLite takes a group's other columns from the row that has that minimum.
static bool finish(Finishing *finishing, Error *error) {
  return finish_by_selecting(
      finishing,
      "WITH family AS MATERIALIZED (SELECT c0, c1, c2, c4, count(*) AS copies, min(rowid) AS first "
      "FROM mapped GROUP BY c4 HAVING copies > 1) "
      "SELECT m.c0, m.c1, m.c2, m.c3, m.c4, m.c5, copies, "
      "iif(m.rowid = first OR m.c2 = x'', 0, m.c5), family.c0, family.c1, family.c2 "
      "FROM mapped AS m CROSS JOIN family ON family.c4 = m.c4 ORDER BY m.rowid",
      error);
}

ANALYSIS(duplicates) = {
    .name = "duplicates",
    .version = 1,
    .help =
        "A row for each copy of a function or module that stands more than once. Copies are the "
        "same code but for their own name and linkage, value names and debug info; callees and "
        "variables count by name, and local constants by content. rollup=fingerprint gives the "
        "groups, and rollup=project,first_project the waste between projects",
    .columns = SCHEMA_OF(columns),
    .mapped_columns = {columns, MAPPED_WIDTH},
    .plan = {.reads = READS_IR, .cost = 2 * COST_OF_PRINTING_IR},
    .map = map,
    .finish = finish,
};
