#include "analysis/input/dsym.h"

#include "analysis/input/loading.h"
#include "analysis/read/remark.h"

// The functions that a project's remark files tell of, less those in dSYMs.
typedef struct {
  const char *project; // NULL until they have been gathered.
  Interner functions;
  uint64_t repeated; // Of one dSYM's remarks.
  uint64_t own;
} Known;

static void known_free(Known *known) {
  interner_free(&known->functions);
}

static bool has_remarks(const Unit *unit) {
  return unit->kind == KIND_BITSTREAM_REMARKS && !unit->failure && !unit->skip_reason;
}

static bool is_in_dsym(const Unit *unit) {
  return strstr(unit->module, "Contents/Resources/Remarks/") != NULL;
}

static void ignore_damage(UNUSED void *context, UNUSED const Error *damage) {}
static void ignore_warning(UNUSED void *context, UNUSED const char *warning) {}

// What is wrong with a file is left for the analyses to report.
static bool visit_remarks(const Walk *walk, const Unit *unit, RemarkVisitor *visit, Known *known,
                          Error *error) {
  SCOPED(arena_free) Arena scratch = {0};
  Input input;
  RemarkSink sink = {visit, ignore_damage, ignore_warning, known, .ignores_arguments = true};
  walk_progress(walk, unit->module);
  return (unit_load(unit, &scratch, &input, error) &&
          remark_bitstream_read(&input, &sink, error)) ||
         error->code != ERROR_MEMORY_LIMIT;
}

static bool note_function(void *context, const Remark *remark, Error *error) {
  Known *known = context;
  size_t number = 0;
  return interner_add(&known->functions, remark->function, &number, error);
}

static bool compare_function(void *context, const Remark *remark, UNUSED Error *error) {
  Known *known = context;
  size_t number = 0;
  ++*(interner_find(&known->functions, remark->function, &number) ? &known->repeated : &known->own);
  return true;
}

// A project's units lie together.
static bool gather(const Walk *walk, size_t index, Known *known, Error *error) {
  const Unit *units = walk->listing->units.items;
  known_free(known);
  *known = (Known){.project = units[index].project};
  while (index > 0 && strcmp(units[index - 1].project, known->project) == 0)
    index--;
  for (; index < walk->listing->units.count && strcmp(units[index].project, known->project) == 0;
       index++)
    if (has_remarks(&units[index]) && !is_in_dsym(&units[index]) &&
        !visit_remarks(walk, &units[index], note_function, known, error))
      return false;
  return true;
}

bool dsym_skip_repeats(Walk *walk, Error *error) {
  SCOPED(known_free) Known known = {0};
  for (size_t i = 0;
       (walk->request->wanted & KIND_BIT(KIND_YAML_REMARKS)) && i < walk->listing->units.count;
       i++) {
    Unit *unit = &walk->listing->units.items[i];
    if (!has_remarks(unit) || !is_in_dsym(unit))
      continue;
    if ((!known.project || strcmp(known.project, unit->project) != 0) &&
        !gather(walk, i, &known, error))
      return false;
    known.repeated = known.own = 0;
    if (!visit_remarks(walk, unit, compare_function, &known, error))
      return false;
    if (known.repeated && !known.own)
      unit->skip_reason = "it is dsymutil's merge of remark files that are inputs too";
    else if (known.repeated &&
             !walk_warn(walk, error,
                        "%.*s repeats some functions of the other remark files, and those count "
                        "twice; send either the dSYM or the files",
                        TEXT_ARGS(text_of(unit->module))))
      return false;
  }
  return true;
}
