#include "analysis/ir/hashes.h"

#include "analysis/ir/llvm.h"
#include "analysis/ir/optimize.h"

static bool read_hash(Text *printed, Text *hash) {
  return text_consume(printed, TEXT(" Hash: ")) && text_next(printed, '\n', hash);
}

// Names may hold anything, line ends too, so each is expected and not searched for.
static bool read_hashes(Text printed, Hashes *hashes) {
  if (!text_consume(&printed, TEXT("Module")) || !read_hash(&printed, &hashes->module))
    return false;
  for (size_t i = 0; i < hashes->definitions.count; i++)
    if (!text_consume(&printed, TEXT("Function ")) ||
        !text_consume(&printed, name_of(hashes->definitions.items[i].function)) ||
        !read_hash(&printed, &hashes->functions[i]))
      return false;
  return printed.size == 0;
}

bool hashes_take(LLVMModuleRef module, Arena *arena, Hashes *hashes, Error *error) {
  SCOPED(buffer_free) Buffer buffer = {0};
  if (!pipeline_run(module, "print<structural-hash><detailed>", NULL, &buffer, error) ||
      !definitions_list(module, arena, &hashes->definitions, error))
    return false;
  Text printed = buffer_text(&buffer);
  hashes->functions = ARENA_NEW(arena, Text, hashes->definitions.count, error);
  return hashes->functions && arena_keep(arena, &printed, error) &&
         (read_hashes(printed, hashes) ||
          FAIL(error, ERROR_ANALYSIS_FAILED, "LLVM printed its hashes in an unknown form"));
}
