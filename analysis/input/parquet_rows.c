// Lists the rows of a Parquet file as modules. Nothing is copied: a unit names either the module's
// own bytes in the file, or the page that they are decoded from.
#include "analysis/input/contents.h"
#include "analysis/parquet/reader.h"

#include <inttypes.h>
#include <stdio.h>

// ComPile's columns, in the order of Provenance.
static const char *const provenance_columns[PROVENANCE_COUNT] = {"language", "license_expression",
                                                                 "package_source"};

typedef struct {
  Walk *walk;
  const Place *place;
  const Source *source;
  ParquetFile file;
  ParquetColumn *content;
  ParquetColumn *provenance[PROVENANCE_COUNT]; // NULL for those that the file lacks.
  bool has_warned;
} RowLister;

static bool open_provenance(RowLister *lister, Arena *arena, Error *error) {
  for (size_t i = 0; lister->walk->wants_provenance && i < PROVENANCE_COUNT; i++) {
    lister->provenance[i] = parquet_column(&lister->file, provenance_columns[i], arena, error);
    if (!lister->provenance[i] && error->code != ERROR_UNKNOWN_COLUMN)
      return false;
  }
  return true;
}

// Damage in these columns leaves the module usable, so it is a warning.
static bool read_provenance(RowLister *lister, Place *row, Error *error) {
  for (size_t i = 0; i < PROVENANCE_COUNT; i++) {
    ParquetCell cell;
    Error damage;
    row->provenance.facts[i] = TEXT("");
    if (!lister->provenance[i])
      continue;
    if (parquet_next(lister->provenance[i], &cell, &damage)) {
      row->provenance.facts[i] = cell.value;
    } else if (!lister->has_warned) {
      lister->has_warned = true;
      if (!walk_warn(lister->walk, error,
                     "the %s of %s is not known, nor perhaps of later rows: %s",
                     provenance_columns[i], row->name, damage.message))
        return false;
    }
  }
  return true;
}

static bool lies_within(Text part, Text whole) {
  return (uintptr_t)part.data - (uintptr_t)whole.data < whole.size;
}

static Source locate(const RowLister *lister, Text part) {
  return source_slice(lister->source, (uint64_t)(part.data - lister->file.bytes.data), part.size);
}

// The unit's extents have been counted from the start of the value.
static bool point_at_page(RowLister *lister, const ParquetCell *cell, Unit *unit, Error *error) {
  if (unit->failure)
    return true;
  PagedValue *paged = ARENA_NEW(&lister->walk->listing->arena, PagedValue, 1, error);
  if (!paged)
    return false;
  Extent wrapper = unit->companion ? *unit->companion : (Extent){0};
  *paged = (PagedValue){.coding = cell->coding,
                        .index = cell->index,
                        .offset = unit->stream.offset,
                        .size = unit->stream.size,
                        .companion_offset = wrapper.offset,
                        .companion_size = wrapper.size};
  Extent page = locate(lister, cell->page).extent;
  unit->stream.offset = page.offset;
  unit->stream.size = page.size;
  unit->companion = NULL;
  unit->paged = paged;
  return true;
}

static bool list_cell(RowLister *lister, const Place *row, const ParquetCell *cell, Error *error) {
  Walk *walk = lister->walk;
  if (cell->is_null)
    return walk_skip(walk, row, CONTENT_EMPTY, "the row's content is null", error);
  Content content = content_of(text_slice(cell->value, 0, CONTENT_HEAD_SIZE));
  if (!content_is_meaningless(content) && content != CONTENT_BITCODE &&
      content != CONTENT_TEXT_IR && content != CONTENT_THINLTO_INDEX)
    return FAIL(error, ERROR_WRONG_KIND, "the row holds neither bitcode nor textual IR");
  bool is_verbatim = lies_within(cell->value, lister->file.bytes);
  Source value = is_verbatim ? locate(lister, cell->value) : *lister->source;
  if (!is_verbatim)
    value.extent = (Extent){value.extent.path, value.extent.stamp, 0, cell->value.size};
  value.memory = cell->value.data;
  size_t first = walk->listing->units.count;
  if (!walk_charge(walk, 0, cell->value.size, error) || !list_file(walk, row, &value, error))
    return false;
  for (size_t i = first; !is_verbatim && i < walk->listing->units.count; i++)
    if (!point_at_page(lister, cell, &walk->listing->units.items[i], error))
      return false;
  return true;
}

// The numbers have one width, so that the names sort as the rows do.
static bool list_row(RowLister *lister, uint64_t number, int width, Error *error) {
  SCOPED(arena_free) Arena scratch = {0};
  Place row = {
      .name = arena_printf(&scratch, error, "%s/%0*" PRIu64, lister->place->name, width, number),
      .role = ROLE_LISTED,
      .depth = lister->place->depth + 1};
  if (!row.name || !read_provenance(lister, &row, error))
    return false;
  ParquetCell cell;
  return (parquet_next(lister->content, &cell, error) && list_cell(lister, &row, &cell, error)) ||
         walk_fail(lister->walk, &row, error);
}

bool list_parquet(Walk *walk, const Place *place, const Source *source, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  RowLister lister = {walk, place, .source = source};
  const char *column = walk->request->content_column;
  Text bytes;
  if (!source_map(source, &arena, &bytes, error) || !parquet_open(bytes, &lister.file, error))
    return false;
  lister.content = parquet_column(&lister.file, column ? column : "content", &arena, error);
  if (!lister.content && error->code == ERROR_UNKNOWN_COLUMN) {
    const char *reason = arena_printf(
        &arena, error, "%s; content_column names the one that has the modules", error->message);
    return reason && (place->role == ROLE_ONLY
                          ? FAIL(error, ERROR_WRONG_KIND, "%s", reason)
                          : walk_skip_and_warn(walk, place, CONTENT_PARQUET, reason, error));
  }
  if (!lister.content || !open_provenance(&lister, &arena, error) ||
      !walk_charge(walk, lister.file.rows, 0, error))
    return false;
  if (lister.file.rows == 0)
    return walk_skip(walk, place, CONTENT_PARQUET, "the Parquet file has no rows", error);
  int width = snprintf(NULL, 0, "%" PRIu64, lister.file.rows - 1);
  for (uint64_t row = 0; row < lister.file.rows; row++)
    if (!list_row(&lister, row, width, error))
      return false;
  return true;
}
