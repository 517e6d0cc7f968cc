// How a module's text splits under fastBPE.
#include "analysis/stats/ir/shared.h"
#include "analysis/tokens/bpe.h"

static const Column columns[] = {
    ORIGIN_COLUMNS,
    COLUMN("token_count", INTEGER, SUM, "The splits inside words"),
    FULL_COLUMN(FIGURE, OTHER, DROPPED, "tokens", INTEGER, SUM, "The tokens: splits plus words"),
};

static const Parameter parameters[] = {
    {.name = "vocab_path",
     .kind = PARAMETER_FILE,
     .help = "A fastBPE codes file, with LEFT RIGHT COUNT on each line",
     .required = true}};

static bool prepare(const Arguments *arguments, Arena *arena, const void **settings, Error *error) {
  *settings = bpe_read(argument_named(arguments, "vocab_path").values[0], arena, error);
  return *settings || FAIL_WITHIN(error, "vocab_path");
}

static bool map(Mapping *mapping, Error *error) {
  const Text *text = shared_text(mapping, error);
  TokenCounts counts;
  if (!text || !bpe_count(mapping->settings, *text, &counts, error))
    return false;
  map_row(mapping,
          (Value[]){value_integer(counts.tokens - counts.words), value_integer(counts.tokens)});
  return true;
}

ANALYSIS(token_count) = {
    .name = "token_count",
    .version = 1,
    .help = "The byte-pair-encoded size of each module's text",
    .parameters = PARAMETERS_OF(parameters),
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_IR, .cost = 2 * COST_OF_PRINTING_IR, .prepare = prepare},
    .map = map,
};
