// The callee of each direct call.
#include "analysis/ir/llvm.h"
#include "analysis/stats/ir/shared.h"

static const Column columns[] = {
    ORIGIN_COLUMNS, COLUMN("call_names", SYMBOL, KEY, "The callee; empty if it has no name")};

static void map_calls(Mapping *mapping, LLVMBasicBlockRef block) {
  EACH_INSTRUCTION(instruction, block) {
    LLVMValueRef callee = direct_callee(instruction);
    if (callee && !text_starts_with(name_of(callee), TEXT("llvm.")))
      map_row(mapping, (Value[]){value_text(name_of(callee))});
  }
}

static bool map(Mapping *mapping, Error *error) {
  LLVMModuleRef module = shared_module(mapping, AS_GIVEN, error);
  if (!module)
    return false;
  EACH_FUNCTION(function, module) {
    EACH_BLOCK(block, function) {
      map_calls(mapping, block);
    }
  }
  return true;
}

ANALYSIS(call_names) = {
    .name = "call_names",
    .version = 1,
    .help = "A row for each direct call, invoke or callbr, but for those of intrinsics",
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_IR, .cost = COST_OF_READING_IR},
    .map = map,
};
