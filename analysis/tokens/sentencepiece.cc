// A failed allocation ends the worker, as one in LLVM does, and the daemon reports it.
#include "analysis/tokens/sentencepiece.h"

#include <cstdio>
#include <memory>
#include <sentencepiece_processor.h>
#include <vector>

using Processor = sentencepiece::SentencePieceProcessor;

void *sentencepiece_load(const char *bytes, size_t size, char *cause, size_t cause_size) {
  auto processor = std::make_unique<Processor>();
  auto status = processor->LoadFromSerializedProto({bytes, size});
  if (status.ok())
    return processor.release();
  (void)std::snprintf(cause, cause_size, "%s", status.message());
  return nullptr;
}

void sentencepiece_free(void *model) {
  delete static_cast<Processor *>(model);
}

int64_t sentencepiece_count(const void *model, const char *text, size_t size) {
  std::vector<int> tokens;
  if (!static_cast<const Processor *>(model)->Encode({text, size}, &tokens).ok())
    return -1;
  return static_cast<int64_t>(tokens.size());
}
