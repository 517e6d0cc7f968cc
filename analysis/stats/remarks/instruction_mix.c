// How often each machine instruction occurs, as `llvm-remarkutil instruction-mix` gives it.
#include "analysis/stats/analysis.h"
#include "analysis/stats/remarks/figures.h"

static const Parameter parameters[] = {REMARK_FILTER_PARAMETERS};

enum { MIX_INSTRUCTION, MIX_COUNT, MIX_WIDTH };
static const Column columns[MIX_WIDTH] = {
    COLUMN("Instruction", TEXT, KEY, "The opcode or mnemonic, as the compiler spells it"),
    COLUMN("Count", INTEGER, SUM, "How often it occurs"),
};

static bool add_block(void *mix, const Remark *remark, Error *error) {
  if (!text_equal(remark->name, TEXT("InstructionMix")))
    return true;
  for (size_t i = 0; i < remark->argument_count; i++) {
    const RemarkArgument *argument = &remark->arguments[i];
    Text instruction = argument->key;
    if (!text_consume(&instruction, TEXT("INST_")))
      continue;
    Value row[MIX_WIDTH] = {value_text(instruction)};
    if (!figure_parse(remark, argument, &row[MIX_COUNT], error) || !groups_add(mix, row, error))
      return false;
  }
  return true;
}

static bool map(Mapping *mapping, Error *error) {
  SCOPED(groups_free) Groups mix = {.schema = SCHEMA_OF(columns)};
  if (!figures_walk(mapping, mapping->settings, add_block, &mix, error))
    return false;
  map_groups(mapping, &mix);
  return true;
}

static bool finish(Finishing *finishing, Error *error) {
  SCOPED(groups_free) Groups mix = {.schema = SCHEMA_OF(columns)};
  if (!finish_group(finishing, &mix, error))
    return false;
  groups_sort_descending(&mix, MIX_COUNT);
  remarks_warn(finishing, finishing->settings);
  if (mix.rows.count == 0)
    finish_warning(
        finishing,
        "instruction_mix is empty: it needs InstructionMix remarks, " FROM_CODE_GENERATION);
  finish_groups(finishing, &mix);
  return true;
}

ANALYSIS(instruction_mix) = {
    .name = "instruction_mix",
    .version = 1,
    .help = "How often each machine instruction occurs, from remarks, with the commonest first. It "
            "replaces llvm-remarkutil instruction-mix.",
    .parameters = PARAMETERS_OF(parameters),
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_REMARKS, .cost = 1, .prepare = remark_filter_as_settings},
    .map = map,
    .finish = finish,
};
