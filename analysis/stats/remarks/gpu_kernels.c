// The registers, memory and occupancy of each GPU kernel, from the AMDGPU back end's remarks.
#include "analysis/stats/analysis.h"
#include "analysis/stats/remarks/figures.h"
#include "analysis/stats/remarks/function_counts.h"

#include <ctype.h>

static const Parameter parameters[] = {REMARK_FILTER_PARAMETERS};

enum { KERNEL = ORIGIN_COLUMN_COUNT, ARCHITECTURE, KERNEL_FILE, KERNEL_LINE, FIRST_FIGURE };
enum { DYNAMIC_STACK = FIRST_FIGURE + 8, WIDTH };

static const Column columns[WIDTH] = {
    ORIGIN_COLUMNS,
    FUNCTION_COLUMN(IN_NAME, "The kernel. Repeats within one input have a row each"),
    COLUMN("architecture", TEXT, KEY,
           "Such as gfx90a. No remark says it, so it is null unless the file's name does"),
    COLUMN_AS(IDENTITY, FILE, "file", TEXT, KEY,
              "The file that defines it; null without debug information"),
    COLUMN_AS(EXPLANATION, LINE, "line", UNSIGNED, SAME, "The line of its definition"),
    COLUMN("sgprs", INTEGER, MAX, "Scalar registers"),
    COLUMN("vgprs", INTEGER, MAX, "Vector registers"),
    COLUMN("agprs", INTEGER, MAX, "Accumulation registers; null where the GPU has none"),
    COLUMN("sgpr_spills", INTEGER, SUM, "Scalar registers that are spilled"),
    COLUMN("vgpr_spills", INTEGER, SUM, "Vector registers that are spilled"),
    COLUMN("scratch_bytes", INTEGER, MAX, "Private memory for each lane"),
    COLUMN("lds_bytes", INTEGER, MAX, "Shared memory for each block"),
    COLUMN("occupancy", INTEGER, MIN, "The waves that a SIMD can hold at once"),
    COLUMN("dynamic_stack", BOOLEAN, SUM, "Whether it needs more scratch than can be known"),
};

// From FIRST_FIGURE on. A remark has one figure, under the remark's own name.
static const char *const remark_names[WIDTH - FIRST_FIGURE] = {
    "NumSGPR",     "NumVGPR",  "NumAGPR",   "SGPRSpill",   "VGPRSpill",
    "ScratchSize", "BytesLDS", "Occupancy", "DynamicStack"};

#define UNRESOLVED_TALLY "unresolved"

static bool read_figure(Mapping *mapping, const Remark *remark, size_t column, Value *figure,
                        Error *error) {
  const char *key = remark_names[column - FIRST_FIGURE];
  const RemarkArgument *argument = figure_find(remark, key);
  if (argument && column == DYNAMIC_STACK) {
    *figure = value_integer(text_is(argument->value, "True"));
    return true;
  }
  // A figure that depends on a callee which comes later is a formula, for the assembler to finish.
  if (argument && !figure_is_integer(argument->value)) {
    map_tally(mapping, UNRESOLVED_TALLY, 1);
    return true;
  }
  return figure_read(remark, key, figure, error);
}

// A kernel's remarks start with one that has only its name, which becomes a row with no figure.
static bool list_remark(void *mapping, const Remark *remark, Error *error) {
  if (!text_equal(remark->pass, TEXT("kernel-resource-usage")))
    return true;
  Value row[WIDTH];
  for (size_t i = 0; i < WIDTH; i++)
    row[i] = value_null();
  bool is_worth_a_row = text_is(remark->name, "FunctionName");
  for (size_t i = FIRST_FIGURE; i < WIDTH; i++)
    if (text_is(remark->name, remark_names[i - FIRST_FIGURE])) {
      if (!read_figure(mapping, remark, i, &row[i], error))
        return false;
      is_worth_a_row = !row[i].is_null;
    }
  row[KERNEL] = value_text(remark->function);
  if (remark->location.present) {
    row[KERNEL_FILE] = value_text(remark->location.file);
    row[KERNEL_LINE] = value_unsigned(remark->location.line);
  }
  if (is_worth_a_row)
    map_row(mapping, row + ORIGIN_COLUMN_COUNT);
  return true;
}

static bool map(Mapping *mapping, Error *error) {
  return figures_walk(mapping, mapping->settings, list_remark, mapping, error);
}

// Clang names a file such as "k-hip-amdgcn-amd-amdhsa-gfx90a:xnack-.opt.yaml".
static Value architecture_in(Text module) {
  for (size_t start = module.size; start-- > 0;) {
    Text rest = text_from(module, start);
    if (!text_starts_with(rest, TEXT("gfx")) || rest.size < 4 ||
        !isdigit((unsigned char)rest.data[3]))
      continue;
    size_t size = 0;
    while (size < rest.size && rest.data[size] != '.' && rest.data[size] != '/')
      size++;
    return value_text(text_slice(rest, 0, size));
  }
  return value_null();
}

static bool finish(Finishing *finishing, Error *error) {
  Column merged[WIDTH + 1] = {
      [WIDTH] = COLUMN("repeat", INTEGER, KEY, "The earlier kernels of this name")};
  memcpy(merged, columns, sizeof columns);
  SCOPED(groups_free) Groups kernels = {.schema = SCHEMA_OF(merged)};
  SCOPED(repeats_free) Repeats repeats = {0};
  Value row[WIDTH + 1] = {0};
  for (const Value *mapped; (mapped = finish_next(finishing));) {
    if (repeats_enter(&repeats, mapped))
      finish_groups(finishing, &kernels);
    memcpy(row, mapped, WIDTH * sizeof *row);
    row[ARCHITECTURE] = architecture_in(row[1].text);
    bool has_figure = false;
    for (size_t i = FIRST_FIGURE; i < WIDTH; i++)
      has_figure |= !row[i].is_null;
    if ((!has_figure &&
         !repeats_count(&repeats, (Value[]){row[KERNEL], value_null()}, &row[WIDTH], error)) ||
        !groups_add(&kernels, row, error))
      return false;
  }
  remarks_warn(finishing, finishing->settings);
  if (finish_tally(finishing, UNRESOLVED_TALLY))
    finish_warning(finishing, "gpu_kernels has nulls where the compiler gave a formula and no "
                              "number, as it does for a kernel that calls other functions");
  if (kernels.rows.count == 0)
    finish_warning(finishing, "gpu_kernels is empty: it needs the kernel-resource-usage remarks of "
                              "an AMD GPU, from -Rpass-analysis=kernel-resource-usage with "
                              "-fsave-optimization-record");
  finish_groups(finishing, &kernels);
  return true;
}

ANALYSIS(gpu_kernels) = {
    .name = "gpu_kernels",
    .version = 1,
    .help = "A row for each kernel and architecture of an AMD GPU: its registers, spills, scratch, "
            "LDS and occupancy, from remarks.",
    .parameters = PARAMETERS_OF(parameters),
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_REMARKS, .cost = 1, .prepare = remark_filter_as_settings},
    .map = map,
    .finish = finish,
};
