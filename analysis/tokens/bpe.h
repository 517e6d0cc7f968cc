// Byte-pair encoding with fastBPE's codes files.
#pragma once

#include "analysis/base/arena.h"

typedef struct Codes Codes;

typedef struct {
  int64_t words;
  int64_t tokens;
} TokenCounts;

// Each line is "LEFT RIGHT COUNT". A mistake is ERROR_BAD_PARAMETER, with its line.
MUST_CHECK const Codes *bpe_read(Text file, Arena *arena, Error *error);
// Words are split at spaces and newlines.
MUST_CHECK bool bpe_count(const Codes *codes, Text text, TokenCounts *counts, Error *error);
