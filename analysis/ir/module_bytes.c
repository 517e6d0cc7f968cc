#include "analysis/ir/module_bytes.h"

#include "analysis/read/bitstream.h"

typedef struct {
  size_t end; // Of the unit's last block, which padding may follow.
  // The first string table after the module, if it lies beyond the unit.
  Text string_table;
} Layout;

static bool find_layout(const Input *input, Layout *layout, Error *error) {
  SCOPED(bitstream_free) Bitstream cursor = {0};
  bitstream_open(&cursor, input->stream, input->begin, input->stream.size);
  *layout = (Layout){.end = larger(input->begin, BITSTREAM_MAGIC_SIZE)};
  bool has_strings = false;
  while (!(has_strings && layout->end >= input->end) && bitstream_next(&cursor) == ENTRY_BLOCK) {
    size_t begin = cursor.entry_start / 8;
    uint32_t block = cursor.next_block_id;
    bitstream_skip_block(&cursor);
    size_t end = cursor.bits.position / 8;
    if (begin < input->end) {
      layout->end = end;
      has_strings = block == BLOCK_STRING_TABLE || (has_strings && block != BLOCK_MODULE);
    } else if (block == BLOCK_STRING_TABLE) {
      layout->string_table = text_slice(input->stream, begin, end);
      break;
    }
  }
  return bitstream_check(&cursor, error);
}

bool module_bytes(const Input *input, Arena *arena, Text *bytes, Error *error) {
  Layout layout;
  if (!find_layout(input, &layout, error))
    return false;
  if (input->begin == 0 && layout.string_table.size == 0) {
    *bytes = text_slice(input->stream, 0, layout.end);
    return true;
  }
  Text blocks = text_slice(input->stream, larger(input->begin, BITSTREAM_MAGIC_SIZE), layout.end);
  size_t size = BITSTREAM_MAGIC_SIZE + blocks.size + layout.string_table.size;
  char *joined = ARENA_NEW(arena, char, size, error);
  if (!joined)
    return false;
  char *end = mempcpy(joined, input->stream.data, BITSTREAM_MAGIC_SIZE);
  end = mempcpy(end, blocks.data, blocks.size);
  if (layout.string_table.size)
    memcpy(end, layout.string_table.data, layout.string_table.size);
  *bytes = (Text){joined, size};
  return true;
}

uint64_t producer_llvm_version(Text producer) {
  Text digits;
  uint64_t major = 0;
  bool is_known = text_consume(&producer, TEXT("LLVM")) && text_next(&producer, '.', &digits) &&
                  text_to_unsigned(digits, &major);
  return is_known ? major : 0;
}
