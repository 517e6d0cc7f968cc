// Every spelling of a symbol, and the names that are derived from them.
#include "analysis/names/demangle.h"
#include "analysis/names/stable_name.h"
#include "tests/fuzz/fuzz.h"

static void spell(Speller *speller, Text symbol) {
  SCOPED(buffer_free) Buffer name = {0};
  speller(&name, symbol);
  REQUIRE(name.size <= MIB + symbol.size);
  fuzz_touch(buffer_text(&name));
}

static void run(Text symbol) {
  for (size_t i = 0; i < SPELLER_COUNT; i++)
    spell(spellers[i], symbol);
  spell(generic_name_append, symbol);
  spell(last_name_append, symbol);
  spell(stable_family_append, symbol);
}

FUZZ_TARGET("names", run)
