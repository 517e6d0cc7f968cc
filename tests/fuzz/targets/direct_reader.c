// The direct reader. Whatever it is sure of must add up.
#include "analysis/direct/direct.h"
#include "tests/fuzz/fuzz.h"

static void check_census(const Census *census) {
  const uint32_t *values = census->properties.values;
  int64_t terminators = 0;
  for (unsigned opcode = 0; opcode_is_terminator(opcode); opcode++)
    terminators += census->opcodes.values[opcode];
  REQUIRE(values[PROPERTY_BasicBlockCount] > 0 && values[PROPERTY_BasicBlockCount] <= terminators);
  REQUIRE(values[PROPERTY_TotalInstructionCount] <= opcode_total(&census->opcodes));
  REQUIRE(values[PROPERTY_BasicBlockOperandCount] == values[PROPERTY_ControlFlowEdgeCount]);
  REQUIRE(census->self_references <= values[PROPERTY_Uses]);
}

static void run(Text stream) {
  SCOPED(arena_free) Arena arena = {0};
  Error error = {0};
  Input input = {.kind = KIND_BITCODE, .stream = stream, .end = stream.size};
  const ModuleCensus *module = direct_module_census(&input, &arena, &error);
  fuzz_outcome(module != NULL, &error);
  for (size_t i = 0; module && i < module->count; i++) {
    fuzz_touch(module->functions[i].name);
    check_census(&module->functions[i].census);
  }
  for (size_t i = 0; module && i < module->callees.count; i++)
    fuzz_touch(module->callees.items[i]->name);
}

FUZZ_TARGET("direct_reader", run)
