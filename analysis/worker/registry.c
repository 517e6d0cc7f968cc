#include "analysis/worker/registry.h"

#include "analysis/base/array.h"
#include "analysis/base/protocol.h"
#include "analysis/worker/tasks.h"

#include <llvm-c/Core.h>
#include <stdio.h>

// The linker marks the ends of the section that ANALYSIS fills.
extern const Analysis *const registered[] __asm__("__start_irstat_analyses");
extern const Analysis *const registered_end[] __asm__("__stop_irstat_analyses");

static const Column file_columns[] = {ORIGIN_COLUMNS,
                                      COLUMN("bytes", TEXT, KEY, "The next bytes of the file")};

const Analysis *analysis_named(const char *name, Error *error) {
  for (const Analysis *const *entry = registered; entry != registered_end; entry++)
    if (strcmp((*entry)->name, name) == 0)
      return *entry;
  Nearest nearest = {.wanted = text_of(name)};
  for (const Analysis *const *entry = registered; entry != registered_end; entry++)
    nearest_offer(&nearest, (*entry)->name);
  FAIL(error, ERROR_UNKNOWN_TYPE, "there is no analysis '%.*s'; the nearest is '%s'",
       TEXT_ARGS(nearest.wanted), nearest.best);
  return NULL;
}

Schema analysis_mapped_columns(const Analysis *analysis) {
  if (analysis->mapped_columns.count)
    return analysis->mapped_columns;
  return analysis->media_type ? (Schema)SCHEMA_OF(file_columns) : analysis->columns;
}

Schema analysis_result_columns(const Analysis *analysis) {
  return analysis->media_type ? schema_without_origin((Schema)SCHEMA_OF(file_columns))
                              : analysis->columns;
}

const char *analysis_input_name(const Analysis *analysis) {
  if (analysis->plan.reads & KIND_BIT(KIND_PROFILE))
    return "profile";
  if ((analysis->plan.reads & ~READS_IR) == 0)
    return "bitcode";
  return (analysis->plan.reads & ~READS_REMARKS) == 0 ? "remarks" : "bitstream";
}

// The describe_ functions give NULL when out of memory, which json_pack passes on.

static json_t *appended(json_t *array, json_t *item) {
  if (json_array_append_new(array, item) != 0)
    json_release(&array);
  return array;
}

static json_t *describe_choices(const char *choices) {
  if (!choices)
    return json_null();
  json_t *list = json_array();
  for (Text rest = text_of(choices), choice; text_next(&rest, ',', &choice);)
    list = appended(list, json_stringn(choice.data, choice.size));
  return list;
}

static json_t *describe_parameters(Parameters parameters) {
  static const char *const kinds[] = {[PARAMETER_FLAG] = "flag",     [PARAMETER_TEXT] = "text",
                                      [PARAMETER_CHOICE] = "choice", [PARAMETER_LIST] = "list",
                                      [PARAMETER_TEXTS] = "texts",   [PARAMETER_FILE] = "file"};
  json_t *list = json_array();
  for (size_t i = 0; i < parameters.count; i++) {
    const Parameter *item = &parameters.items[i];
    list = appended(list, json_pack("{s:s, s:s, s:s, s:s?, s:o, s:b}", "name", item->name, "kind",
                                    kinds[item->kind], "help", item->help, "default",
                                    item->fallback, "choices", describe_choices(item->choices),
                                    "required", item->required));
  }
  return list;
}

static json_t *describe_columns(Schema schema) {
  json_t *list = json_array();
  for (size_t i = 0; i < schema.count; i++) {
    const Column *column = &schema.columns[i];
    list = appended(list, json_pack("{s:s, s:s, s:s, s:s}", "name", column->name, "type",
                                    column_type_name(column->type), "merge",
                                    merge_rule_name(column->merge), "help", column->help));
  }
  return list;
}

static json_t *describe_analysis(const Analysis *analysis) {
  return json_pack("{s:s, s:i, s:s, s:s, s:s?, s:o, s:o}", "name", analysis->name, "version",
                   (int)analysis->version, "help", analysis->help, "input",
                   analysis_input_name(analysis), "media_type", analysis->media_type, "parameters",
                   describe_parameters(analysis->parameters), "columns",
                   describe_columns(analysis->columns));
}

const char *linked_llvm_version(void) {
  static char version[40];
  unsigned major = 0;
  unsigned minor = 0;
  unsigned patch = 0;
  LLVMGetVersion(&major, &minor, &patch);
  (void)snprintf(version, sizeof version, "%u.%u.%u", major, minor, patch);
  return version;
}

static int compare_names(const void *left, const void *right) {
  return strcmp((*(const Analysis *const *)left)->name, (*(const Analysis *const *)right)->name);
}

json_t *describe_task(const json_t *task UNUSED, Arena *arena UNUSED, Error *error) {
  SCOPED(array_free) ARRAY(const Analysis *) sorted = {0};
  for (const Analysis *const *entry = registered; entry != registered_end; entry++)
    if (!ARRAY_PUSH(&sorted, *entry, error))
      return NULL;
  ARRAY_SORT(&sorted, compare_names);
  json_t *list = json_array();
  for (size_t i = 0; i < sorted.count; i++)
    list = appended(list, describe_analysis(sorted.items[i]));
  return json_build(error, "{s:i, s:s, s:o}", "protocol", PROTOCOL_VERSION, "llvm_version",
                    linked_llvm_version(), "analyses", list);
}
