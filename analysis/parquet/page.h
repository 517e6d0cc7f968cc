// One page of a Parquet column of strings or bytes.
#pragma once

#include "analysis/base/arena.h"

// What must be known of a page's column to read the page.
typedef struct {
  uint32_t codec;
  uint32_t is_optional;
} PageCoding;

typedef struct {
  Text bytes; // The header and the body, as they are in the file.
  int64_t type;
  size_t count; // Of rows, or of a dictionary's entries.
  uint64_t uncompressed_size;

  // From page_decode. The last two are for the rows that are not null, and one of them is NULL.
  const uint32_t *is_present; // For each row, or NULL if the column has no nulls.
  size_t value_count;
  const Text *values;
  const uint32_t *indexes; // Into the dictionary.
} Page;

// Reads only the header, and takes the page off `rest`.
MUST_CHECK bool page_take(Text *rest, Page *page, Error *error);
// Values lie in the page's own bytes where they can, and else in the arena.
MUST_CHECK bool page_decode(Page *page, PageCoding coding, Arena *arena, Error *error);
