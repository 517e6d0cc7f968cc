// Modules that write a profile when they run.
#include "analysis/instrument/instrument.h"

#include "analysis/instrument/structors.h"
#include "analysis/ir/llvm.h"
#include "analysis/ir/module.h"
#include "analysis/ir/optimize.h"
#include "analysis/stats/ir/bundle.h"
#include "analysis/stats/ir/selection.h"

#include <llvm-c/BitWriter.h>

static const Parameter parameters[] = {
    {.name = "track",
     .kind = PARAMETER_CHOICE,
     .choices = "counts,data",
     .fallback = "counts",
     .help = "Counts per function and allocation site, or also the traffic of each data structure"},
    {.name = "emit",
     .kind = PARAMETER_CHOICE,
     .choices = "obj,bc",
     .fallback = "obj",
     .help = "A position-independent object, or bitcode"},
    SELECTION_PARAMETERS,
};

typedef struct {
  IrstatTrack track;
  bool emits_bitcode;
  const Selection *selection;
} Settings;

static bool prepare(const Arguments *arguments, Arena *arena, const void **prepared, Error *error) {
  Settings *settings = ARENA_NEW(arena, Settings, 1, error);
  if (!settings)
    return false;
  bool tracks_data = strcmp(argument_string(arguments, "track"), "data") == 0;
  settings->track = tracks_data ? IRSTAT_TRACK_DATA : IRSTAT_TRACK_COUNTS;
  settings->emits_bitcode = strcmp(argument_string(arguments, "emit"), "bc") == 0;
  settings->selection = selection_read(arguments, arena, error);
  *prepared = settings;
  return settings->selection != NULL;
}

static void warn(void *mapping, Text function, const char *predicate) {
  map_warning(mapping, "'%.*s' %s", TEXT_ARGS(function), predicate);
}

// In bitcode that no pass has seen, an always_inline function may have no symbol in any library.
static LLVMMemoryBufferRef compile(Instrumentable target, Error *error) {
  bool is_ready = pipeline_run(target.module, "always-inline", target.machine, NULL, error) &&
                  structors_place(target.module, error);
  return is_ready ? object_emit(target.module, target.machine, error) : NULL;
}

static bool map_file(Mapping *mapping, Instrumentable target, Error *error) {
  const Settings *settings = mapping->settings;
  SCOPED(memory_buffer_free) LLVMMemoryBufferRef file = NULL;
  if (settings->emits_bitcode)
    file = LLVMWriteBitcodeToMemoryBuffer(target.module);
  else if (!(file = compile(target, error)))
    return false;
  map_bytes(mapping, memory_buffer_text(file));
  return true;
}

static bool map(Mapping *mapping, Error *error) {
  const Settings *settings = mapping->settings;
  InstrumentRequest request = {.module_name = mapping->input->module,
                               .track = settings->track,
                               .warn = warn,
                               .context = mapping};
  LLVMModuleRef module = module_load(mapping->input, mapping->arena, error);
  Instrumentable target;
  return module && instrument_prepare(module, mapping->arena, &target, error) &&
         definitions_list(target.module, mapping->arena, &request.selected, error) &&
         selection_filter(settings->selection, mapping, &request.selected, error) &&
         instrument_module(target.module, &request, error) && map_file(mapping, target, error);
}

static bool finish(Finishing *finishing, Error *error) {
  static const Bundle objects = {"application/x-object", ".o", "instrumented.tar"};
  static const Bundle bitcode = {"application/x-llvm-bitcode", ".instrumented.bc",
                                 "instrumented.tar"};
  const Settings *settings = finishing->settings;
  selection_warn(settings->selection, finishing);
  return bundle_finish(finishing, settings->emits_bitcode ? bitcode : objects, error);
}

ANALYSIS(instrument) = {
    .name = "instrument",
    .version = 1,
    .help = "The module, rewritten to count what it does and to write a profile. Link it with "
            "/v1/runtime.c. Several modules give a tar.",
    .parameters = PARAMETERS_OF(parameters),
    .media_type = "application/octet-stream",
    .uncached = true, // The module's name goes into its profile.
    .plan = {.reads = READS_IR, .cost = 3000, .prepare = prepare},
    .map = map,
    .finish = finish,
};
