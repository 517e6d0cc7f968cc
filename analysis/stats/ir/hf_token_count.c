// How a module's text splits under a SentencePiece model.
#include "analysis/stats/ir/shared.h"
#include "analysis/tokens/sentencepiece.h"

static const Column columns[] = {ORIGIN_COLUMNS,
                                 COLUMN("hf_token_count", INTEGER, SUM, "The tokens")};

static const Parameter parameters[] = {{.name = "vocab_path",
                                        .kind = PARAMETER_FILE,
                                        .help = "A SentencePiece model",
                                        .required = true}};

static bool prepare(const Arguments *arguments, Arena *arena, const void **settings, Error *error) {
  Text bytes = argument_named(arguments, "vocab_path").values[0];
  if (text_starts_with(text_trim(text_without_bom(bytes)), TEXT("{")))
    return FAIL(error, ERROR_BAD_PARAMETER,
                "vocab_path is JSON, such as a tokenizer.json, which is not read. Send the "
                "SentencePiece file that lies beside it, tokenizer.model, as module_statistics.py "
                "takes. If the model has none, count with its own library on the text that "
                "export gives with as_text=1");
  char cause[256];
  void *model = sentencepiece_load(bytes.data, bytes.size, cause, sizeof cause);
  if (!model)
    return FAIL(error, ERROR_BAD_PARAMETER, "vocab_path is not a SentencePiece model: %s", cause);
  *settings = model;
  return arena_adopt(arena, model, sentencepiece_free, error);
}

static bool map(Mapping *mapping, Error *error) {
  const Text *text = shared_text(mapping, error);
  char *line = text ? arena_string(mapping->arena, *text, error) : NULL;
  if (!line)
    return false;
  for (char *end = line; (end = strchr(end, '\n'));)
    *end = ' ';
  int64_t count = sentencepiece_count(mapping->settings, line, text->size);
  if (count < 0)
    return FAIL(error, ERROR_ANALYSIS_FAILED, "SentencePiece cannot encode the module's text");
  map_row(mapping, (Value[]){value_integer(count)});
  return true;
}

ANALYSIS(hf_token_count) = {
    .name = "hf_token_count",
    .version = 1,
    .help = "The SentencePiece tokens in each module's text, with line ends as spaces",
    .parameters = PARAMETERS_OF(parameters),
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_IR, .cost = 20 * COST_OF_PRINTING_IR, .prepare = prepare},
    .map = map,
};
