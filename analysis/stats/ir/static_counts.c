// The work in each function's code, as if every instruction ran once.
#include "analysis/instrument/work.h"
#include "analysis/ir/llvm.h"
#include "analysis/stats/ir/selection.h"
#include "analysis/stats/ir/tables.h"

static const Parameter parameters[] = {SELECTION_PARAMETERS};

static const Column columns[] = {
    ORIGIN_COLUMNS,
    IR_FUNCTION_COLUMN(IN_NAME),
    COLUMN("loads", INTEGER, SUM, "Instructions that load, atomic and masked ones included"),
    COLUMN("stores", INTEGER, SUM, "Instructions that store, atomic and masked ones included"),
    COLUMN("bytes_loaded", INTEGER, SUM, "The sizes of the loads"),
    COLUMN("bytes_stored", INTEGER, SUM, "The sizes of the stores"),
    COLUMN("flops", INTEGER, SUM, "Floating-point operations, a vector's by its lanes"),
    COLUMN("ops", INTEGER, SUM, "All operations, a vector's by its lanes"),
    COLUMN("cond_branches", INTEGER, SUM, "Conditional br instructions"),
    COLUMN("blocks", INTEGER, SUM, "Basic blocks"),
};

static bool map_definition(Mapping *mapping, Definition definition, LLVMTargetDataRef layout,
                           size_t *opaque, Error *error) {
  Tally sum = {0};
  EACH_BLOCK(block, definition.function) {
    EACH_INSTRUCTION(instruction, block) {
      Work work = work_of(instruction, layout);
      Tally tally = work_static_tally(&work);
      *opaque += work.is_opaque;
      if (!tally_add(&sum, &tally))
        return FAIL(error, ERROR_OVERFLOW, "the counts of '%.*s' do not fit in 64 bits",
                    TEXT_ARGS(definition.name));
    }
  }
  map_row(mapping,
          (Value[]){value_text(definition.name), value_integer((int64_t)sum.loads),
                    value_integer((int64_t)sum.stores), value_integer((int64_t)sum.bytes_loaded),
                    value_integer((int64_t)sum.bytes_stored), value_integer((int64_t)sum.flops),
                    value_integer((int64_t)sum.ops), value_integer((int64_t)sum.cond_branches),
                    value_integer(LLVMCountBasicBlocks(definition.function))});
  return true;
}

static bool map(Mapping *mapping, Error *error) {
  LLVMModuleRef module = shared_module(mapping, AS_GIVEN, error);
  Definitions definitions;
  if (!module || !definitions_list(module, mapping->arena, &definitions, error) ||
      !selection_filter(mapping->settings, mapping, &definitions, error))
    return false;
  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(module);
  size_t opaque = 0;
  for (size_t i = 0; i < definitions.count; i++)
    if (!map_definition(mapping, definitions.items[i], layout, &opaque, error))
      return false;
  if (opaque > 0)
    map_warning(mapping, "the bytes and flops of %zu target-specific instructions are not counted",
                opaque);
  return true;
}

static bool finish(Finishing *finishing, Error *error) {
  selection_warn(finishing->settings, finishing);
  return finish_by_copying(finishing, error);
}

ANALYSIS(static_counts) = {
    .name = "static_counts",
    .version = 1,
    .help = "The loads, stores, bytes and operations in each function's code, as if every "
            "instruction ran once",
    .parameters = PARAMETERS_OF(parameters),
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_IR, .cost = COST_OF_READING_IR, .prepare = prepare_selection},
    .map = map,
    .finish = finish,
};
