#include "analysis/ir/text_age.h"

#include <llvm/Config/llvm-config.h>

// The major version in the module's llvm.ident, or 0. Apple's clang has numbers of its own.
static uint64_t clang_version(Text text) {
  const Text mark = TEXT("clang version ");
  Text rest = text_from_part(text, mark);
  if (!text_consume(&rest, mark) || text_contains(text, TEXT("Apple clang version")))
    return 0;
  Text major = TEXT("");
  uint64_t number = 0;
  return text_next(&rest, '.', &major) && text_to_unsigned(major, &number) ? number : 0;
}

// As in "i8* %p". LLVM has written only "ptr" since version 17.
static bool has_typed_pointers(Text text) {
  for (Text line; text_next(&text, '\n', &line);)
    if ((text_starts_with(line, TEXT("define ")) || text_starts_with(line, TEXT("declare "))) &&
        text_contains(line, TEXT("* ")) && !text_contains(line, TEXT("ptr ")))
      return true;
  return false;
}

bool text_ir_blame_version(Text text, Error *error) {
  uint64_t version = clang_version(text);
  if (version == LLVM_VERSION_MAJOR || (version == 0 && !has_typed_pointers(text)))
    return false;
  Error cause = *error;
  return FAIL(error, ERROR_UNSUPPORTED_VERSION,
              "the file is textual IR from %s LLVM, and LLVM %d cannot parse it (%s). Send bitcode "
              "in its place, from -emit-llvm -c or from that LLVM's llvm-as",
              version > LLVM_VERSION_MAJOR ? "a newer" : "an older", LLVM_VERSION_MAJOR,
              cause.message);
}
