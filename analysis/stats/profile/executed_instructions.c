// How often each function of a program ran each opcode.
#include "analysis/stats/profile/report.h"

enum { FUNCTION, OPCODE, COUNT, WIDTH };
static const Column columns[WIDTH] = {
    COLUMN_AS(IDENTITY, FUNCTION, "function", SYMBOL, KEY,
              "A function that ran; static ones of one name add up"),
    COLUMN("opcode", TEXT, KEY, "The opcode"),
    COLUMN("count", INTEGER, SUM, "The times that it ran an instruction with that opcode"),
};

static bool add_counter(Groups *counts, const ProfileModule *module, const ProfileCounter *counter,
                        Error *error) {
  for (size_t i = 0; i < counter->opcodes.count; i++) {
    ProfileOpcodeCount each = counter->opcodes.items[i];
    Value row[WIDTH] = {value_text(module->functions.items[counter->function].function),
                        value_text(module->opcodes.items[each.opcode])};
    if (!value_of_product(counter->value, each.count, &columns[COUNT], &row[COUNT], error) ||
        !groups_add(counts, row, error))
      return false;
  }
  return true;
}

static bool map(Mapping *mapping, Error *error) {
  return map_counters(mapping, (Schema)SCHEMA_OF(columns), add_counter, error);
}

static bool finish(Finishing *finishing, Error *error) {
  return finish_descending(finishing, COUNT, error);
}

ANALYSIS(executed_instructions) = {
    .name = "executed_instructions",
    .version = 1,
    .help = "The instructions that each function ran, by opcode, most first",
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_PROFILES, .cost = COST_OF_READING_PROFILES},
    .map = map,
    .finish = finish,
};
