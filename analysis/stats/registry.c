#include "analysis/stats/registry.h"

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
  if (analysis->plan.reads == KIND_BIT(KIND_OBJECT))
    return "objects";
  if ((analysis->plan.reads & ~READS_IR) == 0)
    return "bitcode";
  return (analysis->plan.reads & ~READS_REMARKS) == 0 ? "remarks" : "bitstream";
}

static int compare_names(const void *left, const void *right) {
  return strcmp((*(const Analysis *const *)left)->name, (*(const Analysis *const *)right)->name);
}

bool analyses_list(AnalysisList *list, Error *error) {
  for (const Analysis *const *entry = registered; entry != registered_end; entry++)
    if (!ARRAY_PUSH(list, *entry, error))
      return false;
  ARRAY_SORT(list, compare_names);
  return true;
}
