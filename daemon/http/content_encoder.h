// Compresses a reply as it streams.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/base/buffer.h"

typedef struct ContentEncoder ContentEncoder;

// `coding` is "gzip" or "zstd".
MUST_CHECK ContentEncoder *content_encoder_new(Arena *arena, const char *coding, Error *error);
// Appends to `out` what is ready, which after the last piece is everything.
MUST_CHECK bool content_encode(ContentEncoder *encoder, Text piece, bool is_last, Buffer *out,
                               Error *error);
