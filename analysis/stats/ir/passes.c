// Which passes change each function, after llvm-extract.
#include "analysis/base/interner.h"
#include "analysis/ir/isolation.h"
#include "analysis/ir/optimize.h"
#include "analysis/stats/ir/selection.h"
#include "analysis/stats/ir/tables.h"

typedef struct {
  Optimization optimization;
  const Selection *selection;
} Settings;

// Which passes of a pipeline change a function, as -print-changed tells it.

typedef struct {
  Interner instances; // "SROAPass2"
  Buffer changed;     // By instance.
  Buffer name;
  Error failure;
} Changes;

static void changes_free(Changes *changes) {
  interner_free(&changes->instances);
  buffer_free(&changes->changed);
  buffer_free(&changes->name);
}

// A loop pass runs once for each loop, so all its runs are instance 1.
static bool add_run(Changes *changes, PassRun run, Error *error) {
  size_t number = 0;
  uint64_t instance = 0;
  do {
    changes->name.size = 0;
    buffer_append(&changes->name, (Text){run.name, run.name_size});
    buffer_append_unsigned(&changes->name, ++instance);
  } while (!run.on_loop && !changes->name.failed &&
           interner_find(&changes->instances, buffer_text(&changes->name), &number));
  if (!buffer_check(&changes->name, error) ||
      !interner_add(&changes->instances, buffer_text(&changes->name), &number, error))
    return false;
  if (number == changes->changed.size)
    buffer_append_byte(&changes->changed, '0');
  if (!buffer_check(&changes->changed, error))
    return false;
  if (run.changed)
    changes->changed.data[number] = '1';
  return true;
}

static void after_pass(PassRun run, void *context) {
  Changes *changes = context;
  if (changes->failure.code == ERROR_NONE)
    add_run(changes, run, &changes->failure);
}

// An IsolatedWork whose context is the Settings. The output has a line with each pass instance's
// name, in the order of first runs, then an empty line, and then a '0' or '1' for each.
static bool changes_list(const Isolated *isolated, const void *settings, Buffer *output,
                         Error *error) {
  SCOPED(changes_free) Changes changes = {0};
  const Optimization *optimization = &((const Settings *)settings)->optimization;
  if (!optimization_prepare(optimization, isolated->module, isolated->machine, error) ||
      !pipeline_watch(isolated->module, optimization->pipeline, isolated->machine,
                      &(PassWatcher){after_pass, &changes}, error) ||
      !error_check(&changes.failure, error))
    return false;
  for (size_t i = 0; i < changes.instances.keys.count; i++)
    buffer_printf(output, "%s\n", changes.instances.keys.items[i].data);
  buffer_append_byte(output, '\n');
  buffer_append(output, buffer_text(&changes.changed));
  return true;
}

// ---- The analysis

static const Column columns[] = {ORIGIN_COLUMNS, IR_FUNCTION_COLUMN(IN_NAME)};

// Most functions see the same passes, so `names` is null where it is that of the row before.
enum { MAPPED_NAMES = COUNT_OF(columns), MAPPED_CHANGED };
static const Column mapped_columns[] = {
    ORIGIN_COLUMNS, IR_FUNCTION_COLUMN(IN_NAME), {.name = "names"}, {.name = "changed"}};

static bool write_row(Mapping *mapping, Text function, Text output, Error *error) {
  Buffer *previous = &mapping->scratch;
  const char *last_newline = memrchr(output.data, '\n', output.size);
  Text names = text_slice(output, 0, last_newline ? (size_t)(last_newline - output.data) : 0);
  bool repeated = names.size > 0 && text_equal(names, buffer_text(previous));
  previous->size = 0;
  buffer_append(previous, names);
  map_row(mapping, (Value[]){value_text(function), repeated ? value_null() : value_text(names),
                             value_text(text_from(output, names.size + 1))});
  return buffer_check(previous, error);
}

static const Parameter parameters[] = {PIPELINE_PARAMETERS, SELECTION_PARAMETERS};

static bool prepare(const Arguments *arguments, Arena *arena, const void **prepared, Error *error) {
  Settings *settings = ARENA_NEW(arena, Settings, 1, error);
  *prepared = settings;
  return settings && optimization_read(arguments, false, arena, &settings->optimization, error) &&
         (settings->selection = selection_read(arguments, arena, error));
}

static bool choose(Mapping *mapping, Text function, bool *is_chosen, Error *error) {
  const Settings *settings = mapping->settings;
  return selection_takes(settings->selection, mapping, &function, 1, is_chosen, error);
}

static bool map(Mapping *mapping, Error *error) {
  return map_isolated(mapping, (IsolatedSteps){changes_list, write_row, choose}, error);
}

typedef struct {
  Interner names;
  size_t place[SCHEMA_MAX_COLUMNS]; // Each name's column.
} Pivot;

static void pivot_free(Pivot *pivot) {
  interner_free(&pivot->names);
}

// A name that is new goes right after the one that it followed.
static bool add_names(Pivot *pivot, Text names, Error *error) {
  size_t next_place = COUNT_OF(columns);
  for (Text name; text_next(&names, '\n', &name);) {
    size_t known = pivot->names.keys.count;
    size_t number = 0;
    if (!interner_add(&pivot->names, name, &number, error))
      return false;
    if (number + COUNT_OF(columns) >= SCHEMA_MAX_COLUMNS)
      return FAIL(error, ERROR_ANALYSIS_FAILED, "the pipeline has over %d pass instances",
                  SCHEMA_MAX_COLUMNS);
    if (number == known) {
      for (size_t other = 0; other < known; other++)
        pivot->place[other] += pivot->place[other] >= next_place;
      pivot->place[number] = next_place;
    }
    next_place = pivot->place[number] + 1;
  }
  return true;
}

static bool make_columns(Finishing *finishing, Pivot *pivot, Schema *schema, Error *error) {
  for (const Value *row = NULL; (row = finish_next(finishing));)
    if (!row[MAPPED_NAMES].is_null && !add_names(pivot, row[MAPPED_NAMES].text, error))
      return false;
  size_t count = COUNT_OF(columns) + pivot->names.keys.count;
  Column *all = ARENA_NEW(finishing->arena, Column, count, error);
  if (!all)
    return false;
  memcpy(all, columns, sizeof columns);
  for (size_t i = 0; i < pivot->names.keys.count; i++) {
    const char *name = arena_string(finishing->arena, pivot->names.keys.items[i], error);
    if (!name)
      return false;
    all[pivot->place[i]] = (Column)COLUMN(name, BOOLEAN, SUM, "");
  }
  *schema = (Schema){all, count};
  return true;
}

static size_t find_places(const Pivot *pivot, Text names, size_t *places) {
  size_t count = 0;
  size_t number = 0;
  for (Text name; text_next(&names, '\n', &name) && interner_find(&pivot->names, name, &number);)
    places[count++] = pivot->place[number];
  return count;
}

static bool finish(Finishing *finishing, Error *error) {
  SCOPED(pivot_free) Pivot pivot = {0};
  Schema schema;
  selection_warn(((const Settings *)finishing->settings)->selection, finishing);
  if (!make_columns(finishing, &pivot, &schema, error))
    return false;
  Value *result = ARENA_NEW(finishing->arena, Value, schema.count, error);
  if (!result)
    return false;
  finish_columns(finishing, schema);
  finish_rewind(finishing);
  size_t places[SCHEMA_MAX_COLUMNS];
  size_t place_count = 0;
  for (const Value *row = NULL; (row = finish_next(finishing));) {
    if (!row[MAPPED_NAMES].is_null)
      place_count = find_places(&pivot, row[MAPPED_NAMES].text, places);
    memset(result, 0, schema.count * sizeof *result);
    memcpy(result, row, COUNT_OF(columns) * sizeof *row);
    Text changed = row[MAPPED_CHANGED].text;
    for (size_t i = 0; i < smaller(place_count, changed.size); i++)
      result[places[i]].integer = changed.data[i] == '1';
    finish_row(finishing, result);
  }
  return true;
}

ANALYSIS(passes) = {
    .name = "passes",
    .version = 1,
    .help = "Whether each pass changes each function, optimized alone in its module. There is a "
            "boolean column for each pass instance that ran, in the pipeline's order: SROAPass1, "
            "SROAPass2 and so on. A loop pass has one, true if any of its runs made a change",
    .parameters = PARAMETERS_OF(parameters),
    .mapped_columns = SCHEMA_OF(mapped_columns),
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_IR, .cost = COST_OF_ISOLATING, .prepare = prepare},
    .map = map,
    .finish = finish,
};
