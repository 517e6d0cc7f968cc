// The SHA-1 that ThinLTO keeps in a module, checked as llvm-bcanalyzer --check-hash does.
#pragma once

#include "analysis/read/bitstream.h"

typedef enum { HASH_MATCHES, HASH_DIFFERS, HASH_INVALID } HashVerdict;

bool is_module_hash(const Bitstream *cursor, const BitstreamRecord *record);
// Call it just after the record was read. `block_start` is the first byte within the module's
// block. The hash covers `names`, and then the block up to the record.
MUST_CHECK bool module_hash_check(const Bitstream *cursor, const BitstreamRecord *record,
                                  size_t block_start, Text names, HashVerdict *verdict,
                                  Error *error);
