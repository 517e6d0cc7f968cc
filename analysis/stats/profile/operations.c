// How often each function ran each operation, by the type that it worked on.
#include "analysis/stats/profile/report.h"

enum { FUNCTION, OPCODE, INTRINSIC, ELEMENT_TYPE, LANES, COUNT, WIDTH };
static const Column columns[WIDTH] = {
    COLUMN_AS(IDENTITY, FUNCTION, "function", SYMBOL, KEY,
              "A function that ran; static ones of one name add up"),
    COLUMN("opcode", TEXT, KEY, "The opcode, as in executed_instructions"),
    COLUMN("intrinsic", TEXT, KEY, "For a call of one, its name, such as llvm.fmuladd"),
    COLUMN("element_type", TEXT, KEY,
           "The type of the result, or of what is stored, compared or reduced; for a vector, that "
           "of its elements. Null if there is none"),
    COLUMN("lanes", INTEGER, KEY,
           "The elements of the vector, or 1. For a scalable one it is N of vscale x N"),
    COLUMN("count", INTEGER, SUM, "The times that it ran such an instruction"),
};

static Value text_or_null(Text text) {
  return text.size ? value_text(text) : value_null();
}

static bool add_module(Groups *groups, const ProfileModule *module, Error *error) {
  for (size_t i = 0; i < module->operations.count; i++) {
    const ProfileOperation *operation = &module->operations.items[i];
    const ProfileCounter *counter = operation->counter;
    Value row[WIDTH] = {value_text(module->functions.items[counter->function].function),
                        value_text(operation->opcode), text_or_null(operation->intrinsic),
                        text_or_null(operation->element), value_integer((int64_t)operation->lanes)};
    if (counter->value > 0 &&
        (!value_of_product(counter->value, operation->count, &columns[COUNT], &row[COUNT], error) ||
         !groups_add(groups, row, error)))
      return false;
  }
  return true;
}

static bool map(Mapping *mapping, Error *error) {
  return map_modules(mapping, IRSTAT_TRACK_COUNTS, (Schema)SCHEMA_OF(columns), add_module, error);
}

static bool finish(Finishing *finishing, Error *error) {
  return finish_descending(finishing, COUNT, error);
}

ANALYSIS(operations) = {
    .name = "operations",
    .version = 1,
    .help =
        "The instructions that each function ran, by opcode, element type and lanes, most first",
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_PROFILES, .cost = COST_OF_READING_PROFILES},
    .map = map,
    .finish = finish,
};
