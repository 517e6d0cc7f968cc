// The BLOCKINFO block, which gives other blocks their names and their first abbreviations.
#pragma once

#include "analysis/read/bitstream.h"

enum { INFO_SET_SUBJECT = 1, INFO_BLOCK_NAME = 2, INFO_RECORD_NAME = 3 };

void block_info_free(BlockInfo *info);

// Takes in the record that the cursor stands before, and leaves the cursor there.
void block_info_take_record(Bitstream *cursor);
void block_info_take_abbreviation(Bitstream *cursor, const Abbreviation *abbreviation);

// NULL if BLOCKINFO gives that block no abbreviations.
static inline Inheritance *block_info_inheritance(const BlockInfo *info, uint32_t block_id) {
  for (size_t i = 0; i < info->inheritances.count; i++)
    if (info->inheritances.items[i].block_id == block_id)
      return &info->inheritances.items[i];
  return NULL;
}

// Empty if BLOCKINFO gives no name.
Text block_info_block_name(const BlockInfo *info, uint32_t block_id);
Text block_info_record_name(const BlockInfo *info, uint32_t block_id, uint32_t code);

// The names of blocks and records: llvm-bcanalyzer's, or else those of LLVM's LLVMBitCodes.h.

// A name from the cursor's BLOCKINFO comes first, and lasts until the cursor moves or is freed.
// Both give an empty text for what has no name.
Text bitstream_block_name(const Bitstream *cursor, uint32_t block_id);
Text bitstream_record_name(const Bitstream *cursor, uint32_t block_id, uint32_t code);
