// The size of a module's bitcode.
#include "analysis/ir/llvm.h"
#include "analysis/stats/ir/shared.h"

#include <llvm-c/BitWriter.h>

static const Column columns[] = {ORIGIN_COLUMNS, COLUMN("size", INTEGER, SUM, "Bytes of bitcode")};

static bool map(Mapping *mapping, Error *error) {
  const Input *input = mapping->input;
  size_t size = input->end - input->begin;
  if (input->kind == KIND_TEXT_IR) {
    LLVMModuleRef module = shared_module(mapping, AS_GIVEN, error);
    if (!module)
      return false;
    SCOPED(memory_buffer_free) LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    size = LLVMGetBufferSize(bitcode);
  }
  map_row(mapping, (Value[]){value_integer((int64_t)size)});
  return true;
}

ANALYSIS(module_size) = {
    .name = "module_size",
    .version = 1,
    .help =
        "The bytes of each module's bitcode, without any wrapper. Textual IR is assembled first",
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_IR, .cost = 1},
    .map = map,
};
