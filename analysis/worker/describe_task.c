// The describe task: the descriptors as JSON, from which the daemon makes its catalogue.
#include "analysis/base/protocol.h"
#include "analysis/gate/needs.h"
#include "analysis/ir/module.h"
#include "analysis/stats/registry.h"
#include "analysis/worker/tasks.h"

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
    list = appended(list, json_pack("{s:s, s:s, s:s, s:s, s:s?, s:s}", "name", column->name, "type",
                                    column_type_name(column->type), "merge",
                                    merge_rule_name(column->merge), "role",
                                    column_role_name(column->role), "meaning",
                                    column_meaning_name(column->meaning), "help", column->help));
  }
  return list;
}

static json_t *describe_analysis(const Analysis *analysis) {
  return json_pack("{s:s, s:i, s:s, s:s, s:s?, s:b, s:b, s:o, s:o}", "name", analysis->name,
                   "version", (int)analysis->version, "help", analysis->help, "input",
                   analysis_input_name(analysis), "media_type", analysis->media_type, "default",
                   analysis->is_default, "marks_sources", analysis->marks_sources, "parameters",
                   describe_parameters(analysis->parameters), "columns",
                   describe_columns(analysis->columns));
}

// The names that `type` takes for several analyses.
static json_t *describe_groups(const AnalysisList *sorted, Arena *arena, Error *error) {
  Rules defaults = {0};
  if (!rules_parse(NULL, arena, &defaults, error))
    return NULL;
  SCOPED(json_release) json_t *needs = rules_needs(defaults, error);
  if (!needs)
    return NULL;
  json_t *automatic = json_array();
  json_t *gate = json_array();
  for (size_t i = 0; i < sorted->count; i++)
    if (sorted->items[i]->is_automatic)
      automatic = appended(automatic, json_string(sorted->items[i]->name));
  JSON_EACH(need, needs) {
    gate = appended(gate, json_string(json_string_at(need, "type")));
  }
  return json_build(error, "{s:o, s:o}", "auto", automatic, "gate", gate);
}

json_t *describe_task(const json_t *task UNUSED, Arena *arena, Error *error) {
  SCOPED(array_free) AnalysisList sorted = {0};
  json_t *groups = analyses_list(&sorted, error) ? describe_groups(&sorted, arena, error) : NULL;
  if (!groups)
    return NULL;
  json_t *list = json_array();
  for (size_t i = 0; i < sorted.count; i++)
    list = appended(list, describe_analysis(sorted.items[i]));
  return json_build(error, "{s:i, s:s, s:o, s:o}", "protocol", PROTOCOL_VERSION, "llvm_version",
                    linked_llvm_version(), "analyses", list, "groups", groups);
}
