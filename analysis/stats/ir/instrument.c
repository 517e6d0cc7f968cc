// Modules that write a profile when they run.
#include "analysis/instrument/instrument.h"
#include "analysis/base/buffer.h"
#include "analysis/base/interner.h"
#include "analysis/instrument/structors.h"
#include "analysis/ir/llvm.h"
#include "analysis/ir/module.h"
#include "analysis/ir/optimize.h"
#include "analysis/stats/finishing.h"
#include "analysis/stats/ir/selection.h"
#include "analysis/stats/ir/tar.h"

#include <ctype.h>
#include <llvm-c/BitWriter.h>

// The result of an analysis that gives a file for each input: that file, or a tar of several.

typedef struct {
  const char *media_type; // Of one file.
  const char *extension;  // With its dot. It replaces that of the input's name.
  const char *tar_name;
} Bundle;

enum { PROJECT, MODULE, BYTES };
enum { LONGEST_STEM = 200 }; // File systems take 255 bytes, extension and number included.

typedef struct {
  Finishing *finishing;
  Bundle bundle;
  const Value *row; // The first of the next input, or NULL.
  Interner names;   // Those that are taken.

  // The current input.
  Buffer project;
  Buffer module;
  Buffer bytes;
  const char *name;
} Bundler;

static void bundler_free(Bundler *bundler) {
  interner_free(&bundler->names);
  buffer_free(&bundler->project);
  buffer_free(&bundler->module);
  buffer_free(&bundler->bytes);
}

static Text without_extension(Text name) {
  if (text_ends_with(name, TEXT(".bc")) || text_ends_with(name, TEXT(".ll")))
    name = text_slice(name, 0, name.size - strlen(".bc"));
  return text_ends_with(name, TEXT(".o")) ? text_slice(name, 0, name.size - strlen(".o")) : name;
}

// Names have no folder, so that `cc *.o` links them all, and nothing that a shell, a header or a
// compiler's options would take for syntax.
static void append_safely(Buffer *name, Text text) {
  for (size_t i = 0; i < text.size; i++) {
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it loses the size of an empty Text.
    char byte = text.data[i];
    bool safe = isalnum((unsigned char)byte) || (name->size > 0 && byte && strchr(".-+", byte));
    buffer_append_byte(name, (char)(safe ? byte : '_'));
  }
}

static bool choose_name(Bundler *bundler, Error *error) {
  SCOPED(buffer_free) Buffer path = {0};
  SCOPED(buffer_free) Buffer name = {0};
  if (bundler->project.size > 0) {
    buffer_append(&path, buffer_text(&bundler->project));
    buffer_append_byte(&path, '/');
  }
  Text stem = without_extension(buffer_text(&bundler->module));
  buffer_append(&path, stem.size > 0 ? stem : TEXT("module"));
  append_safely(&name,
                text_from(buffer_text(&path), larger(path.size, LONGEST_STEM) - LONGEST_STEM));
  size_t stem_size = name.size;
  size_t taken = bundler->names.keys.count;
  for (size_t attempt = 1; bundler->names.keys.count == taken; attempt++) {
    size_t number = 0;
    name.size = stem_size;
    if (attempt > 1)
      buffer_printf(&name, "-%zu", attempt);
    buffer_append(&name, text_of(bundler->bundle.extension));
    if (!buffer_check(&path, error) || !buffer_check(&name, error) ||
        !interner_add(&bundler->names, buffer_text(&name), &number, error))
      return false;
  }
  bundler->name = bundler->names.keys.items[taken].data;
  return true;
}

static bool row_is_of_current_input(const Bundler *bundler) {
  return bundler->row && text_equal(bundler->row[MODULE].text, buffer_text(&bundler->module)) &&
         text_equal(bundler->row[PROJECT].text, buffer_text(&bundler->project));
}

static bool read_input(Bundler *bundler, Error *error) {
  bundler->project.size = bundler->module.size = bundler->bytes.size = 0;
  buffer_append(&bundler->project, bundler->row[PROJECT].text);
  buffer_append(&bundler->module, bundler->row[MODULE].text);
  for (; row_is_of_current_input(bundler); bundler->row = finish_next(bundler->finishing))
    buffer_append(&bundler->bytes, bundler->row[BYTES].text);
  return buffer_check(&bundler->project, error) && buffer_check(&bundler->module, error) &&
         buffer_check(&bundler->bytes, error) && choose_name(bundler, error);
}

static bool write_tar(Bundler *bundler, Error *error) {
  SCOPED(tar_free) Tar *tar = NULL;
  if (!tar_start(bundler->finishing, bundler->bundle.tar_name, &tar, error))
    return false;
  while (tar_add(tar, bundler->name, buffer_text(&bundler->bytes), error)) {
    if (!bundler->row)
      return tar_end(tar, error);
    if (!read_input(bundler, error))
      return false;
  }
  return false;
}

// For a finish step whose map step gave each input's file with map_bytes.
static bool bundle_finish(Finishing *finishing, Bundle bundle, Error *error) {
  SCOPED(bundler_free) Bundler bundler = {finishing, bundle, .row = finish_next(finishing)};
  if (!bundler.row)
    return FAIL(error, ERROR_STORE_DAMAGED, "no input's file was stored");
  if (!read_input(&bundler, error))
    return false;
  if (bundler.row)
    return write_tar(&bundler, error);
  finish_bytes(finishing, buffer_text(&bundler.bytes));
  return finish_as_file(finishing, bundle.media_type, bundler.name, error);
}

// ---- The analysis

static const Parameter parameters[] = {
    {.name = "track",
     .kind = PARAMETER_CHOICE,
     .choices = "counts,data,stacks,locality",
     .fallback = "counts",
     .help = "counts is by function, line, loop and allocation site. data adds the traffic of each "
             "data structure. To that, stacks adds call paths, and locality a cache model"},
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
  static const char *const tracks[] = {"counts", "data", "stacks", "locality"};
  while (settings->track < IRSTAT_TRACK_LOCALITY &&
         strcmp(argument_string(arguments, "track"), tracks[settings->track]) != 0)
    settings->track++;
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
  if (!module || !instrument_prepare(module, mapping->arena, &target, error))
    return false;
  if (target.was_for_lto)
    map_warning(mapping, "it was compiled with -flto, so it has been optimized further, at -O2. "
                         "The counts lack the inlining across modules that a link would do");
  return definitions_list(target.module, mapping->arena, &request.selected, error) &&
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
    .version = 2,
    .help = "The module, rewritten to count what it does and to write a profile. Link it with "
            "/v1/runtime.c. Several modules give a tar.",
    .parameters = PARAMETERS_OF(parameters),
    .media_type = "application/octet-stream",
    .uncached = true, // The module's name goes into its profile.
    .plan = {.reads = READS_IR, .cost = 3000, .prepare = prepare},
    .map = map,
    .finish = finish,
};
