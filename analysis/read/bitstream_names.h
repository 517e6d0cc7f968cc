// The names of blocks and records: llvm-bcanalyzer's, or else those of LLVM's LLVMBitCodes.h.
#pragma once

#include "analysis/read/bitstream.h"

// A name from the cursor's BLOCKINFO comes first, and lasts until the cursor moves or is freed.
// Both give an empty text for what has no name.
Text bitstream_block_name(const Bitstream *cursor, uint32_t block_id);
Text bitstream_record_name(const Bitstream *cursor, uint32_t block_id, uint32_t code);
