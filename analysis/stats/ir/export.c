// The modules or functions that a table names, as a dataset of their own.
#include "analysis/ir/llvm.h"
#include "analysis/ir/module.h"
#include "analysis/read/language.h"
#include "analysis/stats/ir/export_files.h"
#include "analysis/stats/ir/export_table.h"
#include "analysis/stats/ir/tables.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/DebugInfo.h>

static const Parameter parameters[] = {
    {.name = "table",
     .kind = PARAMETER_FILE,
     .help =
         "CSV, JSON, NDJSON or Parquet with the column module, and perhaps project and function",
     .required = true},
    {.name = "whole_modules",
     .kind = PARAMETER_FLAG,
     .help = "Pass over the column function, with which each function gets a module to itself"},
    {.name = "container",
     .kind = PARAMETER_CHOICE,
     .choices = "tar,parquet",
     .fallback = "tar",
     .help = "A tar in the layout of llvm-ir-dataset-utils, or Parquet with ComPile's columns"},
    {.name = "as_text", .kind = PARAMETER_FLAG, .help = "Textual IR, in place of bitcode"},
    {.name = "strip_debug", .kind = PARAMETER_FLAG, .help = "Leave out debug info"},
    {.name = "pipeline",
     .kind = PARAMETER_TEXT,
     .help = "A pass pipeline to run first, as for opt -passes, without optnone"},
    CPU_PARAMETER,
};

typedef struct {
  ExportTable table;
  bool as_parquet;
  bool is_text;
  bool strips_debug;
  Optimization optimization; // It has no pipeline if none was asked for.
} Settings;

static bool prepare(const Arguments *arguments, Arena *arena, const void **prepared, Error *error) {
  Settings *settings = ARENA_NEW(arena, Settings, 1, error);
  if (!settings || !arena_adopt(arena, &settings->table, export_table_free, error))
    return false;
  *prepared = settings;
  settings->as_parquet = strcmp(argument_string(arguments, "container"), "parquet") == 0;
  settings->is_text = argument_flag(arguments, "as_text");
  settings->strips_debug = argument_flag(arguments, "strip_debug");
  if (!export_table_read(argument_named(arguments, "table").values[0],
                         argument_flag(arguments, "whole_modules"), &settings->table, error))
    return FAIL_WITHIN(error, "table");
  if (argument_string(arguments, "pipeline"))
    return optimization_read(arguments, true, arena, &settings->optimization, error);
  return !argument_string(arguments, "cpu") ||
         FAIL(error, ERROR_BAD_PARAMETER, "cpu has no effect without pipeline");
}

// A module's content is spread over rows. The last of them has the number of its key in the table.
enum { MAPPED_KEY = EXPORT_WIDTH };
static const Column mapped_columns[] = {ORIGIN_COLUMNS,
                                        {.name = "function"},
                                        {.name = "language"},
                                        {.name = "license"},
                                        {.name = "package"},
                                        {.name = "content"},
                                        {.name = "key", .type = TYPE_UNSIGNED}};

static bool is_named(Mapping *mapping, const Interner *keys, Text function, size_t *number) {
  const Input *input = mapping->input;
  export_key(&((const Settings *)mapping->settings)->table, input->project, input->module, function,
             &mapping->scratch);
  return interner_find(keys, buffer_text(&mapping->scratch), number);
}

static bool choose(Mapping *mapping, Text function, bool *is_chosen, Error *error) {
  const Settings *settings = mapping->settings;
  *is_chosen = is_named(mapping, &settings->table.wanted, function, &(size_t){0});
  return buffer_check(&mapping->scratch, error);
}

static bool map_content(Mapping *mapping, Text function, Text content, Error *error) {
  const Settings *settings = mapping->settings;
  const Text *stated = mapping->input->provenance.facts;
  SCOPED(arena_free) Arena arena = {0};
  ModuleIdentity identity;
  size_t key = 0;
  if (!module_identify(mapping->input, &arena, &identity, error) ||
      !(is_named(mapping, &settings->table.wanted, function, &key) || FAIL_MEMORY(error)))
    return false;
  Text language = stated[PROVENANCE_LANGUAGE];
  Value row[] = {value_unless_empty(function),
                 value_unless_empty(language.size ? language : language_of_identity(&identity)),
                 value_unless_empty(stated[PROVENANCE_LICENSE]),
                 value_unless_empty(stated[PROVENANCE_PACKAGE]),
                 value_null(),
                 value_null()};
  do {
    row[EXPORT_CONTENT - ORIGIN_COLUMN_COUNT] = value_text(text_slice(content, 0, MIB));
    content = text_from(content, MIB);
    row[MAPPED_KEY - ORIGIN_COLUMN_COUNT] = content.size ? value_null() : value_unsigned(key);
    map_row(mapping, row);
  } while (content.size > 0);
  return true;
}

static bool transform(const Isolated *target, const void *context, Buffer *output, Error *error) {
  const Settings *settings = context;
  if (settings->strips_debug)
    (void)LLVMStripModuleDebugInfo(target->module);
  if (settings->optimization.pipeline &&
      !optimization_run(&settings->optimization, target->module, target->machine, error))
    return false;
  if (settings->is_text) {
    SCOPED(arena_free) Arena arena = {0};
    Text text;
    if (!module_print(target->module, &arena, &text, error))
      return false;
    buffer_append(output, text);
  } else {
    SCOPED(memory_buffer_free)
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(target->module);
    buffer_append(output, memory_buffer_text(bitcode));
  }
  return buffer_check(output, error);
}

// Where nothing is to change, the bytes stay those that the module's own producer wrote.
static bool map_whole(Mapping *mapping, Error *error) {
  const Settings *settings = mapping->settings;
  const Input *input = mapping->input;
  Text bytes;
  if (input->kind == KIND_BITCODE && !settings->is_text && !settings->strips_debug &&
      !settings->optimization.pipeline)
    return shared_census(mapping, AS_GIVEN, error) &&
           module_bytes(input, mapping->arena, &bytes, error) &&
           map_content(mapping, TEXT(""), bytes, error);
  SCOPED(buffer_free) Buffer output = {0};
  Isolated whole = {.module = module_load(input, mapping->arena, error)};
  return whole.module &&
         (!settings->optimization.pipeline ||
          optimizer_target(whole.module, mapping->arena, &whole.machine, error)) &&
         transform(&whole, settings, &output, error) &&
         map_content(mapping, TEXT(""), buffer_text(&output), error);
}

static bool map(Mapping *mapping, Error *error) {
  const Settings *settings = mapping->settings;
  bool is_whole = false;
  if (!choose(mapping, TEXT(""), &is_whole, error) || (is_whole && !map_whole(mapping, error)))
    return false;
  return !is_named(mapping, &settings->table.to_divide, TEXT(""), &(size_t){0}) ||
         map_isolated(mapping, (IsolatedSteps){transform, map_content, choose}, error);
}

static bool report_missing(Finishing *finishing, const bool *is_found, Error *error) {
  const Interner *wanted = &((const Settings *)finishing->settings)->table.wanted;
  size_t missing = 0;
  const char *project = "";
  for (size_t i = 0; i < wanted->keys.count; i++)
    if (!is_found[i] && missing++ == 0)
      project = wanted->keys.items[i].data;
  if (missing == 0)
    return true;
  const char *module = project + strlen(project) + 1;
  const char *function = module + strlen(module) + 1;
  const char *message = arena_printf(
      finishing->arena, error,
      "%zu of the %zu entries of the table are not in the export, as the inputs lack them or they "
      "failed; the first is %.200s%s'%.300s' in the project '%.200s'",
      missing, wanted->keys.count, function, *function ? " of " : "", module, project);
  if (!message || missing == wanted->keys.count)
    return message && FAIL(error, ERROR_NO_USABLE_INPUT, "%s", message);
  finish_warning(finishing, "%s", message);
  return true;
}

static bool finish(Finishing *finishing, Error *error) {
  const Settings *settings = finishing->settings;
  size_t count = settings->table.wanted.keys.count;
  bool *is_found = ARENA_NEW(finishing->arena, bool, count, error);
  Packer *packer =
      is_found ? packer_new(finishing, settings->as_parquet, settings->is_text, error) : NULL;
  if (!packer)
    return false;
  SCOPED(buffer_free) Buffer content = {0};
  for (const Value *mapped = NULL; (mapped = finish_next(finishing));) {
    buffer_append(&content, mapped[EXPORT_CONTENT].text);
    if (mapped[MAPPED_KEY].is_null)
      continue;
    Value module[EXPORT_WIDTH];
    memcpy(module, mapped, sizeof module);
    module[EXPORT_CONTENT] = value_text(buffer_text(&content));
    if (!buffer_check(&content, error) || !packer_add(packer, module, error))
      return false;
    content.size = 0;
    is_found[smaller(mapped[MAPPED_KEY].natural, count - 1)] = true;
  }
  return report_missing(finishing, is_found, error) && packer_end(packer, error);
}

ANALYSIS(export) = {
    .name = "export",
    .version = 1,
    .help = "The modules that a table names, such as a query's result, as a dataset. Entries that "
            "the inputs lack give a warning",
    .parameters = PARAMETERS_OF(parameters),
    .mapped_columns = SCHEMA_OF(mapped_columns),
    .media_type = "application/octet-stream",
    .uncached = true, // The table chooses by name.
    .plan = {.reads = READS_IR,
             .cost = COST_OF_READING_IR,
             .direct = true,
             .wants_provenance = true,
             .prepare = prepare},
    .map = map,
    .finish = finish,
};
