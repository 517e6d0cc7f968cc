// A BPE codes file, then a form feed, then a text to count with it.
#include "analysis/tokens/bpe.h"
#include "tests/fuzz/fuzz.h"

static void run(Text text) {
  SCOPED(arena_free) Arena arena = {0};
  Error error = {0};
  Text file = TEXT("");
  text_next(&text, '\f', &file);
  const Codes *codes = bpe_read((Text){fuzz_copy(file, &arena), file.size}, &arena, &error);
  if (!fuzz_outcome(codes != NULL, &error))
    return;
  TokenCounts counts = {0};
  REQUIRE(bpe_count(codes, text, &counts, &error));
  REQUIRE(counts.words <= counts.tokens && counts.tokens <= (int64_t)text.size);
}

FUZZ_TARGET("vocabulary", run)
