// Which templates and generics make the IR large.
#include "analysis/names/demangle.h"
#include "analysis/stats/ir/shared.h"

#include <xxhash.h>

static const Column columns[] = {
    COLUMN_AS(IDENTITY, NAME, "generic", TEXT, KEY,
              "The function's name, less its type arguments and parameters"),
    COLUMN("copies", INTEGER, SUM, "Its definitions in all the modules"),
    COLUMN("distinct", INTEGER, SUM, "The different symbols among them"),
    COLUMN("modules", INTEGER, MAX, "The modules that define one"),
    COLUMN("instructions", INTEGER, SUM, "The instructions in all the copies"),
    COLUMN("percent", REAL, SUM, "Their share of all instructions"),
};

// A row for each definition. The symbol is there only to be told from others, so a hash will do.
static const Column mapped_columns[] = {{.name = "generic"},
                                        {.name = "symbol"},
                                        {.name = "first_in_module", .type = TYPE_BOOLEAN},
                                        {.name = "instructions", .type = TYPE_INTEGER}};

static bool map(Mapping *mapping, Error *error) {
  const ModuleCensus *module = shared_census(mapping, AS_GIVEN, error);
  SCOPED(interner_free) Interner seen = {0};
  SCOPED(buffer_free) Buffer generic = {0};
  for (size_t i = 0; module && i < module->count; i++) {
    Text symbol = module->functions[i].name;
    XXH128_hash_t hash = XXH3_128bits(symbol.data, symbol.size);
    size_t known = seen.keys.count;
    size_t number = 0;
    generic.size = 0;
    generic_name_append(&generic, symbol);
    if (!buffer_check(&generic, error) ||
        !interner_add(&seen, buffer_text(&generic), &number, error))
      return false;
    map_row(mapping, (Value[]){value_text(buffer_text(&generic)), value_text(KEY_OF(hash)),
                               value_integer(number == known),
                               value_integer(opcode_total(&module->functions[i].census.opcodes))});
  }
  return module != NULL;
}

// A symbol has one generic name, so the symbols can be told apart within each group.
static bool finish(Finishing *finishing, Error *error) {
  return finish_by_selecting(
      finishing,
      "SELECT c0, count(*), count(DISTINCT c1), sum(c2), sum(c3) AS instructions, "
      "sum(c3) * 100.0 / (SELECT sum(c3) FROM mapped) "
      "FROM mapped GROUP BY c0 ORDER BY instructions DESC, c0",
      error);
}

ANALYSIS(instantiations) = {
    .name = "instantiations",
    .version = 2,
    .is_automatic = true,
    .help = "The instructions that each C++ or D template, Rust generic or plain function adds up "
            "to over "
            "all the inputs, largest first",
    .columns = SCHEMA_OF(columns),
    .mapped_columns = SCHEMA_OF(mapped_columns),
    .plan = CENSUS_PLAN,
    .map = map,
    .finish = finish,
};
