// The compare task: writes the difference between two tables as a third.
#include "analysis/base/file.h"
#include "analysis/compare/layouts.h"
#include "analysis/stats/registry.h"
#include "analysis/worker/fields.h"
#include "analysis/worker/step.h"
#include "analysis/worker/tasks.h"

#include <fcntl.h>

typedef struct {
  const Analysis *analysis;
  Section tables[SIDE_COUNT];
  bool with_unchanged;
  const char *const *size_diff_names; // Both sides' names, if that layout is wanted.
  size_t name_count;
  Comparison comparison;
  RowWriter writer;
  uint64_t rows;
} Comparer;

static void comparer_free(Comparer *comparer) {
  comparison_free(&comparer->comparison);
  row_writer_free(&comparer->writer);
}

static bool compare(void *context, Error *error) {
  Comparer *comparer = context;
  Comparison *comparison = &comparer->comparison;
  RowWriter *writer = &comparer->writer;
  if (!comparison_read(comparison, comparer->tables, comparer->analysis->columns, error) ||
      !comparison_pair(comparison, error))
    return false;
  bool written =
      comparer->name_count == SIDE_COUNT
          ? size_diff_write(comparison, comparer->size_diff_names, writer, &comparer->rows, error)
          : difference_write(comparison, comparer->with_unchanged, writer, &comparer->rows, error);
  return written && row_writer_end(writer, error);
}

json_t *compare_task(const json_t *task, Arena *arena, Error *error) {
  SCOPED(comparer_free)
  Comparer comparer = {.with_unchanged = json_is_true(json_object_get(task, "unchanged"))};
  if (!(comparer.analysis = analysis_named(json_string_at(task, "type"), error)) ||
      !field_open_section(task, "base", arena, &comparer.tables[SIDE_BASE], error) ||
      !field_open_section(task, "head", arena, &comparer.tables[SIDE_HEAD], error) ||
      !field_strings(task, "size_diff", arena, &comparer.size_diff_names, &comparer.name_count,
                     error))
    return NULL;
  SCOPED(file_close) int output = field_open_output(task, O_TRUNC, arena, error);
  if (output < 0)
    return NULL;
  row_writer_start(&comparer.writer, output, 0);
  if (!step_run(step_id(0, TEXT("compare")), "comparing results", compare, &comparer, error)) {
    if (error->code == ERROR_MEMORY_LIMIT)
      error_add_context(error, "a comparison holds both results in memory");
    return NULL;
  }
  return json_build(error, "{s:I, s:I, s:b}", "size", (json_int_t)comparer.writer.flushed, "rows",
                    (json_int_t)comparer.rows, "hashes", comparer.comparison.columns.has_hashes);
}
