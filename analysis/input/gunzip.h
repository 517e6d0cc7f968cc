// Decompresses gzip with zlib. libarchive's own filter checks neither the CRC nor the length, so it
// would pass damaged bytes as whole.
#pragma once

#include "analysis/input/source.h"

#define GZIP_MAGIC TEXT("\x1F\x8B")

typedef struct Gunzip Gunzip;

MUST_CHECK Gunzip *gunzip_open(const Source *source, Arena *arena, Error *error);
// The next bytes, until the next call; none at the end. Damage is ERROR_BAD_ARCHIVE, and comes
// after all the bytes that were before it.
MUST_CHECK bool gunzip_read(Gunzip *gunzip, Text *bytes, Error *error);
