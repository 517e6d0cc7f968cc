#include "analysis/query/query.h"

#include "analysis/query/sql.h"
#include "analysis/table/layout.h"

typedef struct {
  const Shape *shape;
  Rollup rollup;
  Layout *layout;
  QueryEngine *engine;
  sqlite3_stmt *statement;
  Schema selected; // The statement's columns, which are the layout's inputs.
  Value *row;
  Demangler *page_demangler; // Set if names are made readable after the page has been chosen.
  Schema page;
  // For demangle=both: the page has a column after the layout's for each symbol among those.
  Demangler *twin_demangler;
  Value *twinned_row;
  RowWriter writer;
  Arena arena;
} Query;

static void query_free(Query *query) {
  row_writer_free(&query->writer);
  arena_free(&query->arena);
}

static bool filters_or_sorts_by(const Shape *shape, const char *name) {
  for (const Condition *condition = shape->conditions; condition; condition = condition->next)
    if (text_is(condition->column, name))
      return true;
  for (size_t i = 0; i < shape->sort.count; i++)
    if (text_is(shape->sort.items[i].name, name))
      return true;
  return false;
}

// Whether demangling could change which rows the shape gives, or their order. If it cannot, it is
// enough to demangle the page.
static bool depends_on_names(const Shape *shape, const Rollup *rollup) {
  for (size_t i = 0; i < rollup->source.count; i++)
    if (column_holds_names(&rollup->source.columns[i]) &&
        filters_or_sorts_by(shape, rollup->source.columns[i].name))
      return true;
  // Two symbols may have one readable name, as a class's constructors do, and so be one group.
  for (size_t i = 0; shape->has_rollup && i < rollup->schema.count; i++)
    if (column_holds_names(&rollup->schema.columns[i]))
      return true;
  return false;
}

static bool plan_columns(Query *query, const TableSource *table, Error *error) {
  Arena *arena = &query->arena;
  SCOPED(row_reader_free) RowReader reader = {0};
  row_reader_start(&reader, table->section);
  Schema stored;
  if (!row_reader_schema(&reader, arena, &stored, error) ||
      !rollup_plan(stored, query->shape, arena, &query->rollup, error) ||
      !(query->layout = layout_new(query->rollup.schema, query->shape, table, arena, error)))
    return false;
  const Layout *layout = query->layout;
  Column *selected = ARENA_NEW(arena, Column, layout->input_count, error);
  Column *page = ARENA_NEW(arena, Column, layout->schema.count, error);
  if (!selected || !page || !(query->row = ARENA_NEW(arena, Value, layout->input_count, error)))
    return false;
  for (size_t i = 0; i < layout->input_count; i++)
    selected[i] = query->rollup.schema.columns[layout->inputs[i]];
  for (size_t i = 0; i < layout->schema.count; i++) {
    page[i] = layout->schema.columns[i];
    // Sorted rows may each have another origin, so it is cheaper in the rows than in frames.
    page[i].joined = JOINED_KEPT;
  }
  query->selected = (Schema){selected, layout->input_count};
  query->page = (Schema){page, layout->schema.count};
  return true;
}

static bool plan_twins(Query *query, Error *error) {
  Arena *arena = &query->arena;
  size_t count = query->page.count;
  Column *page = ARENA_NEW(arena, Column, 2 * count, error);
  if (!page || !(query->twinned_row = ARENA_NEW(arena, Value, 2 * count, error)) ||
      !(query->twin_demangler = demangler_new(demangle_append, arena, error)))
    return false;
  query->page.columns = memcpy(page, query->page.columns, count * sizeof *page);
  for (size_t i = 0; i < count; i++) {
    if (page[i].type != TYPE_SYMBOL)
      continue;
    Column *twin = &page[query->page.count++];
    *twin = page[i];
    if (!(twin->name = arena_printf(arena, error, "%s_readable", page[i].name)))
      return false;
  }
  return true;
}

static const Value *with_twins(Query *query, const Value *row, Error *error) {
  size_t count = query->layout->schema.count;
  Value *twins = query->twinned_row + count;
  Schema added = {query->page.columns + count, 0};
  for (size_t i = 0; i < count; i++) {
    query->twinned_row[i] = row[i];
    if (query->page.columns[i].type == TYPE_SYMBOL)
      twins[added.count++] = row[i];
  }
  return demangle_row(query->twin_demangler, added, twins, error) ? query->twinned_row : NULL;
}

static bool prepare(Query *query, Section section, const char *scratch_directory, Error *error) {
  Arena *arena = &query->arena;
  Demangler *demangler = NULL;
  if (query->shape->demangle && !(demangler = demangler_new(demangle_append, arena, error)))
    return false;
  bool demangles_first = depends_on_names(query->shape, &query->rollup);
  query->page_demangler = demangles_first ? NULL : demangler;
  Selection selection = {query->shape, &query->rollup, query->layout->inputs,
                         query->layout->input_count};
  if (!(query->engine = query_engine_open(scratch_directory, arena, error)) ||
      !query_table_add(query->engine, SQL_TABLE, section, query->rollup.source,
                       demangles_first ? demangler : NULL, arena, error) ||
      !(query->statement = sql_prepare(query->engine, selection, arena, error)))
    return false;
  layout_narrow(query->layout);
  return true;
}

static bool write_row(Query *query, Error *error) {
  for (size_t i = 0; i < query->selected.count; i++)
    query->row[i] = query_column(query->statement, (int)i, query->selected.columns[i].type);
  if (query->page_demangler &&
      !demangle_row(query->page_demangler, query->selected, query->row, error))
    return false;
  const Value *row = layout_apply(query->layout, query->row, error);
  if (row && query->twinned_row)
    row = with_twins(query, row, error);
  if (row)
    row_writer_row(&query->writer, CHANNEL_ROWS, query->page, row);
  return row && error_check(&query->writer.failure, error);
}

static bool write_page(Query *query, uint64_t table_rows, Error *error) {
  const Shape *shape = query->shape;
  bool counts_rows = shape_reads_every_row(shape);
  TableSummary summary = {0};
  int status = SQLITE_OK;
  for (uint64_t number = 0; (status = sqlite3_step(query->statement)) == SQLITE_ROW; number++) {
    bool is_full = shape->has_limit && summary.rows == shape->limit;
    if (is_full && !counts_rows) {
      status = SQLITE_DONE;
      break;
    }
    if (is_full || number < shape->offset)
      continue;
    if (!write_row(query, error))
      return false;
    summary.rows++;
  }
  summary.total_rows = counts_rows ? query->engine->tally : table_rows;
  return query_check(query->engine, status, error) && table_end(&query->writer, summary, error);
}

bool query_run(const TableSource *table, const Shape *shape, const char *scratch_directory,
               int output, Error *error) {
  SCOPED(query_free) Query query = {.shape = shape};
  if (!plan_columns(&query, table, error) || (shape->adds_readable && !plan_twins(&query, error)) ||
      !prepare(&query, table->section, scratch_directory, error))
    return false;
  row_writer_start(&query.writer, output, 0);
  row_writer_schema(&query.writer, query.page);
  return write_page(&query, table->rows, error);
}
