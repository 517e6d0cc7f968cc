// Each function's machine instructions and stack frame: what `llvm-remarkutil size-diff` reads.
#include "analysis/stats/analysis.h"
#include "analysis/stats/remarks/figures.h"
#include "analysis/stats/remarks/function_counts.h"

static const Parameter parameters[] = {REMARK_FILTER_PARAMETERS};

enum {
  SIZE_FUNCTION = ORIGIN_COLUMN_COUNT,
  SIZE_INSTRUCTIONS,
  SIZE_STACK_BYTES,
  SIZE_FILE,
  SIZE_LINE,
  SIZE_COLUMN_COUNT
};

// A mapped row is one remark, so it has one of the two figures.
static const Column columns[SIZE_COLUMN_COUNT] = {
    ORIGIN_COLUMNS,
    FUNCTION_COLUMN(IN_NAME, "The function. Repeats within one input have a row each"),
    COLUMN("instructions", INTEGER, SUM, "Its machine instructions; null if no remark gives them"),
    COLUMN("stack_bytes", INTEGER, SUM,
           "Its fixed stack frame, which is a lower bound of what it uses; null if no remark gives "
           "it"),
    COLUMN_AS(IDENTITY, FILE, "file", TEXT, KEY,
              "The file that defines it; null without debug information"),
    COLUMN_AS(EXPLANATION, LINE, "line", UNSIGNED, SAME, "The line of its definition"),
};

static bool is_instruction_count(const Remark *remark) {
  return text_equal(remark->name, TEXT("InstructionCount")) && text_is(remark->pass, "asm-printer");
}

static bool is_stack_size(const Remark *remark) {
  return text_equal(remark->name, TEXT("StackSize")) &&
         (text_is(remark->pass, "prologepilog") || text_is(remark->pass, "prolog-epilog"));
}

static bool list_remark(void *mapping, const Remark *remark, Error *error) {
  bool is_stack = is_stack_size(remark);
  if (!is_stack && !is_instruction_count(remark))
    return true;
  Value figure;
  if (!figure_read(remark, is_stack ? "NumStackBytes" : "NumInstructions", &figure, error))
    return false;
  const RemarkLocation *location = &remark->location;
  map_row(mapping, (Value[]){value_text(remark->function), is_stack ? value_null() : figure,
                             is_stack ? figure : value_null(),
                             location->present ? value_text(location->file) : value_null(),
                             location->present ? value_unsigned(location->line) : value_null()});
  return true;
}

static bool map(Mapping *mapping, Error *error) {
  return figures_walk(mapping, mapping->settings, list_remark, mapping, error);
}

// A function's two remarks need not be neighbours: with the machine outliner, all the frames come
// first. So they are paired by name, and a name's second frame goes with its second count.
static bool finish(Finishing *finishing, Error *error) {
  Column paired[SIZE_COLUMN_COUNT + 1] = {
      [SIZE_COLUMN_COUNT] = COLUMN("repeat", INTEGER, KEY, "The earlier functions of this name")};
  memcpy(paired, columns, sizeof columns);
  paired[SIZE_FILE].merge = MERGE_SAME;
  SCOPED(groups_free) Groups functions = {.schema = SCHEMA_OF(paired)};
  SCOPED(repeats_free) Repeats repeats = {0};
  for (const Value *mapped; (mapped = finish_next(finishing));) {
    if (repeats_enter(&repeats, mapped))
      finish_groups(finishing, &functions);
    size_t figure = mapped[SIZE_INSTRUCTIONS].is_null ? SIZE_STACK_BYTES : SIZE_INSTRUCTIONS;
    Value subject[] = {mapped[SIZE_FUNCTION], value_string(columns[figure].name)};
    Value row[SIZE_COLUMN_COUNT + 1];
    memcpy(row, mapped, SIZE_COLUMN_COUNT * sizeof *row);
    if (!repeats_count(&repeats, subject, &row[SIZE_COLUMN_COUNT], error) ||
        !groups_add(&functions, row, error))
      return false;
  }
  remarks_warn(finishing, finishing->settings);
  if (functions.rows.count == 0)
    finish_warning(finishing, "function_size is empty: it needs InstructionCount or StackSize "
                              "remarks, " FROM_CODE_GENERATION);
  finish_groups(finishing, &functions);
  return true;
}

ANALYSIS(function_size) = {
    .name = "function_size",
    .version = 1,
    .is_automatic = true,
    .help = "Each function's machine instructions and stack frame, from remarks. These are the "
            "figures that llvm-remarkutil size-diff reads.",
    .parameters = PARAMETERS_OF(parameters),
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_REMARKS, .cost = 1, .prepare = remark_filter_as_settings},
    .map = map,
    .finish = finish,
};
