#include "analysis/parquet/reader.h"

#include "analysis/parquet/codes.h"
#include "analysis/parquet/thrift.h"

#include <endian.h>

// Each row becomes an input, even if its pages are not there.
enum { MOST_ROWS = 1 << 26 };

typedef struct {
  Page page;
  Error damage; // If set, the rows that need this page fail.
  Arena arena;
} DecodedPage;

struct ParquetColumn {
  const ParquetFile *file;
  size_t leaf; // Its place among a row group's chunks.
  PageCoding coding;
  Text groups; // Those still to come.
  // Of the current row group.
  uint64_t rows_left;
  uint64_t uncompressed_size;
  Text pages;
  DecodedPage dictionary;
  DecodedPage data;
  size_t row;   // In `data`.
  size_t value; // The same, less the nulls.
};

static bool bad_footer(Error *error) {
  return FAIL(error, ERROR_BAD_ARCHIVE, "the Parquet file's footer is damaged");
}

static bool check_groups(const ParquetFile *file, Error *error) {
  uint64_t rows = 0;
  ThriftField group[GROUP_FIELDS];
  for (Text rest = file->groups; rest.size > 0; rows += (uint64_t)group[GROUP_ROWS].number)
    if (!THRIFT_TAKE(&rest, group) || (uint64_t)group[GROUP_ROWS].number > file->rows)
      return bad_footer(error);
  return rows == file->rows || bad_footer(error);
}

bool parquet_open(Text bytes, ParquetFile *file, Error *error) {
  uint32_t size = 0;
  const size_t tail = sizeof size + PARQUET_MAGIC.size;
  if (bytes.size < PARQUET_MAGIC.size + tail || !text_ends_with(bytes, PARQUET_MAGIC))
    return FAIL(error, ERROR_BAD_ARCHIVE, "the Parquet file is cut: it has no footer");
  memcpy(&size, bytes.data + bytes.size - tail, sizeof size);
  Text footer = text_slice(bytes, bytes.size - tail - le32toh(size), bytes.size - tail);
  ThriftField fields[FILE_FIELDS];
  if (!THRIFT_TAKE(&footer, fields) || !fields[FILE_SCHEMA].is_set || !fields[FILE_ROWS].is_set)
    return bad_footer(error);
  *file = (ParquetFile){bytes, (uint64_t)fields[FILE_ROWS].number, fields[FILE_SCHEMA].bytes,
                        fields[FILE_GROUPS].bytes};
  if (file->rows > MOST_ROWS)
    return FAIL(error, ERROR_BAD_ARCHIVE, "the Parquet file has more than the limit of %d rows",
                MOST_ROWS);
  return check_groups(file, error);
}

static void page_release(DecodedPage *decoded) {
  arena_free(&decoded->arena);
  decoded->page = (Page){0};
  decoded->damage.code = ERROR_NONE;
}

static void release(void *resource) {
  ParquetColumn *column = resource;
  page_release(&column->dictionary);
  page_release(&column->data);
}

// The schema is a tree in depth-first order, and each of its leaves has a chunk in a row group.
static bool find_leaf(ParquetColumn *column, const char *name, Error *error) {
  Text rest = column->file->schema;
  ThriftField node[NODE_FIELDS];
  if (!THRIFT_TAKE(&rest, node))
    return bad_footer(error);
  for (uint64_t nested = 0; rest.size > 0;) {
    if (!THRIFT_TAKE(&rest, node) || (uint64_t)node[NODE_CHILDREN].number > rest.size)
      return bad_footer(error);
    bool is_leaf = node[NODE_CHILDREN].number == 0 && node[NODE_TYPE].is_set;
    int64_t repetition = node[NODE_REPETITION].number;
    column->coding.is_optional = repetition == REPETITION_OPTIONAL;
    if (nested == 0 && is_leaf && node[NODE_TYPE].number == PHYSICAL_BYTES &&
        repetition <= REPETITION_OPTIONAL && text_is(node[NODE_NAME].bytes, name))
      return true;
    nested += (uint64_t)node[NODE_CHILDREN].number - (nested > 0);
    column->leaf += is_leaf;
  }
  return FAIL(error, ERROR_UNKNOWN_COLUMN,
              "the Parquet file has no column '%.100s' of bytes or strings", name);
}

ParquetColumn *parquet_column(const ParquetFile *file, const char *name, Arena *arena,
                              Error *error) {
  ParquetColumn *column = ARENA_NEW(arena, ParquetColumn, 1, error);
  if (!column || !arena_adopt(arena, column, release, error))
    return NULL;
  column->file = file;
  column->groups = file->groups;
  return find_leaf(column, name, error) ? column : NULL;
}

// A chunk that cannot be found has no pages, and so its rows fail.
static void find_pages(ParquetColumn *column, Text chunks) {
  ThriftField chunk[CHUNK_FIELDS];
  ThriftField meta[META_FIELDS];
  column->pages = TEXT("");
  if (!THRIFT_TAKE(&chunks, chunk))
    return;
  for (size_t i = 0; i < column->leaf; i++)
    if (!THRIFT_TAKE(&chunks, chunk))
      return;
  if (chunk[CHUNK_FILE].bytes.size > 0 || !THRIFT_TAKE(&chunk[CHUNK_META].bytes, meta))
    return;
  int64_t start = meta[META_DICTIONARY_OFFSET].number > 0 ? meta[META_DICTIONARY_OFFSET].number
                                                          : meta[META_DATA_OFFSET].number;
  column->pages =
      text_slice(text_from(column->file->bytes, (size_t)start), 0, (size_t)meta[META_SIZE].number);
  column->coding.codec = (uint32_t)meta[META_CODEC].number;
  column->uncompressed_size = (uint64_t)meta[META_UNCOMPRESSED_SIZE].number;
}

static bool next_group(ParquetColumn *column, Error *error) {
  ThriftField group[GROUP_FIELDS];
  if (!THRIFT_TAKE(&column->groups, group))
    return bad_footer(error);
  page_release(&column->dictionary);
  column->rows_left = (uint64_t)group[GROUP_ROWS].number;
  find_pages(column, group[GROUP_CHUNKS].bytes);
  return true;
}

static bool take_page(ParquetColumn *column, Page *page, Error *error) {
  return page_take(&column->pages, page, error) &&
         ((page->uncompressed_size <= column->uncompressed_size &&
           (page->type == PAGE_DICTIONARY || page->count <= column->rows_left)) ||
          FAIL(error, ERROR_BAD_ARCHIVE,
               "its Parquet page is damaged: it, or an earlier one, is larger than its row group"));
}

static void next_page(ParquetColumn *column) {
  Page page;
  page_release(&column->data);
  column->row = column->value = 0;
  if (!take_page(column, &page, &column->data.damage)) {
    // Where the next page starts is not known, so the rest of the row group is lost.
    column->data.page.count = column->rows_left;
    return;
  }
  DecodedPage *decoded = page.type == PAGE_DICTIONARY ? &column->dictionary : &column->data;
  page_release(decoded);
  decoded->page = page;
  if (!page_decode(&decoded->page, column->coding, &decoded->arena, &decoded->damage))
    arena_free(&decoded->arena);
}

static bool take_value(ParquetColumn *column, ParquetCell *cell, Error *error) {
  const Page *page = &column->data.page;
  cell->index = (uint32_t)column->value++;
  if (page->indexes) {
    cell->index = page->indexes[cell->index];
    page = &column->dictionary.page;
    if (!error_check(&column->dictionary.damage, error))
      return false;
    if (cell->index >= page->count)
      return FAIL(error, ERROR_BAD_ARCHIVE,
                  "its Parquet page is damaged: it names a value that the dictionary lacks");
  }
  cell->page = page->bytes;
  cell->value = page->values[cell->index];
  return true;
}

bool parquet_next(ParquetColumn *column, ParquetCell *cell, Error *error) {
  while (column->rows_left == 0)
    if (!next_group(column, error))
      return false;
  while (column->row == column->data.page.count)
    next_page(column);
  column->rows_left--;
  size_t row = column->row++;
  if (!error_check(&column->data.damage, error))
    return false;
  const uint32_t *is_present = column->data.page.is_present;
  *cell = (ParquetCell){
      .is_null = is_present && !is_present[row], .value = TEXT(""), .coding = column->coding};
  return cell->is_null || take_value(column, cell, error);
}
