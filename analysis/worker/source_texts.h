// Copies source files into a bundle, as UTF-8 whose lines are numbered as the compiler's were.
#pragma once

#include "analysis/input/source_match.h"
#include "analysis/table/source_bundle.h"

typedef struct {
  const char *state; // "found", or why the file cannot be shown. NULL until it has been read.
  uint64_t lines;
  Text path;
  uint64_t offset;
  uint64_t size;
  uint64_t check;
  bool is_stored;
} SourceText;

// Reads the file, and stores it at `*end` if it has the line. It may be called again for a file.
MUST_CHECK bool source_text_store(const Candidate *file, uint64_t line, int bundle, uint64_t *end,
                                  SourceText *text, Error *error);
