// Decompresses gzip, zlib, zstd, xz and bzip2 to the very end of the data. libarchive's own filters
// would pass damaged bytes as whole: they stop where a tar does, which is before the checksum, and
// the one for gzip tests none.
#pragma once

#include "analysis/input/source.h"

typedef struct Decompressor Decompressor;

// It tells the format by its magic number. The arena owns it.
MUST_CHECK Decompressor *decompressor_open(const Source *source, Arena *arena, Error *error);
// The next bytes, until the next call; none at the end. Damage is ERROR_BAD_ARCHIVE, and comes
// after all the bytes that were before it.
MUST_CHECK bool decompressor_read(Decompressor *self, Text *bytes, Error *error);
// Whether bytes already given may be wrong too, which a cut or junk after the last frame do not
// show.
bool decompressor_is_corrupt(const Decompressor *self);
