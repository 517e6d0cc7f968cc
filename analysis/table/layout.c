#include "analysis/table/layout.h"

typedef struct NamePart {
  enum { PART_PROJECT, PART_MODULE, PART_OTHER } role;
  size_t column;
} NamePart;

static const Column name_column = COLUMN("name", TEXT, KEY, "CORPUS_DIR/PROJECT:./MODULE:FUNCTION");

// The columns on offer, with each one's number in the incoming row. The joined name comes last.
typedef struct {
  Column *columns;
  size_t *origins;
  size_t count;
} Offer;

static bool is_name_part(const Column *column) {
  return column->joined == JOINED_IN_NAME && type_is_text(column->type);
}

// A rollup may have reordered the parts, and dropped some.
static void find_name_parts(Layout *layout, Schema incoming) {
  for (unsigned wanted = PART_PROJECT; wanted <= PART_OTHER; wanted++) {
    for (size_t i = 0; i < incoming.count; i++) {
      NamePart part = {PART_OTHER, i};
      if (strcmp(incoming.columns[i].name, "project") == 0)
        part.role = PART_PROJECT;
      else if (strcmp(incoming.columns[i].name, "module") == 0)
        part.role = PART_MODULE;
      if (part.role == wanted && is_name_part(&incoming.columns[i]))
        layout->parts[layout->part_count++] = part;
    }
  }
}

static bool offer_columns(Layout *layout, Schema incoming, bool joined, Offer *offer,
                          Error *error) {
  if (joined)
    find_name_parts(layout, incoming);
  for (size_t i = 0; i < incoming.count; i++) {
    const Column *column = &incoming.columns[i];
    if (joined && (column->joined == JOINED_DROPPED || is_name_part(column)))
      continue;
    if (layout->part_count > 0 && strcmp(column->name, name_column.name) == 0)
      return FAIL(error, ERROR_BAD_PARAMETER,
                  "names=joined does not suit this table, which has a column 'name' already");
    offer->origins[offer->count] = i;
    offer->columns[offer->count++] = *column;
  }
  if (layout->part_count > 0)
    offer->columns[offer->count++] = name_column;
  return true;
}

static bool choose_columns(Layout *layout, const Offer *offer, ColumnNames names, Column *chosen,
                           Error *error) {
  size_t count = names.count > 0 ? names.count : offer->count;
  layout->name_place = count;
  for (size_t i = 0; i < count; i++) {
    size_t index = i;
    if (names.count > 0 &&
        !schema_find((Schema){offer->columns, offer->count}, names.items[i].name, &index, error))
      return FAIL_WITHIN(error, "columns");
    chosen[i] = offer->columns[index];
    if (layout->part_count > 0 && index == offer->count - 1)
      layout->name_place = i;
    else
      layout->inputs[layout->input_count++] = offer->origins[index];
  }
  layout->schema = (Schema){chosen, count};
  for (size_t i = 0; layout->name_place < count && i < layout->part_count; i++)
    layout->inputs[layout->input_count++] = layout->parts[i].column;
  return true;
}

static void release(void *layout) {
  buffer_free(&((Layout *)layout)->name);
}

Layout *layout_new(Schema incoming, const Shape *shape, const TableSource *source, Arena *arena,
                   Error *error) {
  size_t most = incoming.count + 1;
  Layout *layout = ARENA_NEW(arena, Layout, 1, error);
  if (!layout || !arena_adopt(arena, layout, release, error))
    return NULL;
  *layout = (Layout){.inputs = ARENA_NEW(arena, size_t, most, error),
                     .is_whole = !shape->joined && shape->columns.count == 0,
                     .parts = ARENA_NEW(arena, NamePart, most, error),
                     .corpus_dir = text_of(source->corpus_dir ? source->corpus_dir : ""),
                     .own_project = source->own_project,
                     .row = ARENA_NEW(arena, Value, most, error)};
  Offer offer = {ARENA_NEW(arena, Column, most, error), ARENA_NEW(arena, size_t, most, error), 0};
  Column *chosen = ARENA_NEW(arena, Column, most, error);
  bool planned = layout->inputs && layout->parts && layout->row && offer.columns && offer.origins &&
                 chosen && offer_columns(layout, incoming, shape->joined, &offer, error) &&
                 choose_columns(layout, &offer, shape->columns, chosen, error);
  return planned ? layout : NULL;
}

void layout_narrow(Layout *layout) {
  for (size_t i = 0; i < layout->input_count; i++)
    layout->inputs[i] = i;
}

static void append_project(Layout *layout, Text project) {
  buffer_append(&layout->name, layout->corpus_dir);
  if (layout->own_project && text_is(project, layout->own_project))
    return;
  if (layout->corpus_dir.size > 0 && !text_ends_with(layout->corpus_dir, TEXT("/")))
    buffer_append_byte(&layout->name, '/');
  buffer_append(&layout->name, project);
}

static void join_name(Layout *layout, const Value *incoming) {
  const size_t *inputs = layout->inputs + layout->input_count - layout->part_count;
  layout->name.size = 0;
  for (size_t i = 0; i < layout->part_count; i++) {
    const Value *value = &incoming[inputs[i]];
    Text text = value->is_null ? TEXT("") : value->text;
    if (layout->parts[i].role == PART_PROJECT) {
      append_project(layout, text);
    } else {
      buffer_append(&layout->name, layout->parts[i].role == PART_MODULE ? TEXT(":./") : TEXT(":"));
      buffer_append(&layout->name, text);
    }
  }
  layout->row[layout->name_place] = value_text(buffer_text(&layout->name));
}

const Value *layout_apply(Layout *layout, const Value *incoming, Error *error) {
  if (layout->is_whole)
    return incoming;
  const size_t *input = layout->inputs;
  for (size_t i = 0; i < layout->schema.count; i++) {
    if (i == layout->name_place)
      join_name(layout, incoming);
    else
      layout->row[i] = incoming[*input++];
  }
  return buffer_check(&layout->name, error) ? layout->row : NULL;
}
