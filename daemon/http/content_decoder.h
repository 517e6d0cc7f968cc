// Undoes a Content-Encoding, a piece at a time.
#pragma once

#include "analysis/base/arena.h"

typedef struct ContentDecoder ContentDecoder;

// `encoding` is the header's value, or NULL. One that is not supported is ERROR_BAD_ENCODING.
MUST_CHECK ContentDecoder *content_decoder_new(Arena *arena, const char *encoding, Error *error);
// Takes bytes off `input` and gives a piece of bounded size, valid until the next call. An empty
// piece means that all of `input` has been decoded.
MUST_CHECK bool content_decoder_next(ContentDecoder *decoder, Text *input, Text *piece,
                                     Error *error);
// Fails if the input stopped in mid-stream.
MUST_CHECK bool content_decoder_finish(const ContentDecoder *decoder, Error *error);
