// SHA-256, for wherever an uploader could profit from a collision.
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/text.h"

typedef struct {
  unsigned char bytes[32];
} Digest;

typedef struct {
  char text[2 * sizeof(Digest) + 1];
} DigestHex;

// Each part goes in after its size, so that no two lists of parts give the same bytes.
MUST_CHECK bool digest_parts(const Text *parts, size_t count, Digest *digest, Error *error);
// As sha256sum.
MUST_CHECK bool digest_bytes(Text bytes, Digest *digest, Error *error);
DigestHex digest_hex(const Digest *digest);
