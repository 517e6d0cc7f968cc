// The least that counting a bitstream's records can cost: the reader alone, over mapped files.
// Usage: record_walk FILE... It prints the number of records outside BLOCKINFO.
#include "analysis/read/bitstream.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CODE_COUNT = 256 };

static RecordCounts by_code[CODE_COUNT];

static bool walk(Text stream, Error *error) {
  SCOPED(bitstream_free) Bitstream cursor = {0};
  bitstream_open(&cursor, stream, 0, stream.size);
  for (BitstreamEntry entry; (entry = bitstream_next(&cursor)) != ENTRY_STOP;) {
    if (entry == ENTRY_BLOCK && cursor.next_block_id == BLOCK_INFO)
      bitstream_skip_block(&cursor);
    else if (entry == ENTRY_BLOCK)
      bitstream_enter_block(&cursor);
    else if (entry == ENTRY_RECORD)
      by_code[bitstream_skip_record(&cursor) % CODE_COUNT].count++;
    if (cursor.depth)
      bitstream_count_records(&cursor, by_code, CODE_COUNT);
  }
  return bitstream_check(&cursor, error);
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    int file = open(argv[i], O_RDONLY);
    off_t size = file < 0 ? -1 : lseek(file, 0, SEEK_END);
    char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
    Error error = {.message = "cannot be mapped"};
    if (bytes == MAP_FAILED || !walk((Text){bytes, size}, &error)) {
      (void)fprintf(stderr, "%s: %s\n", argv[i], error.message);
      return 1;
    }
    close(file);
  }
  uint64_t count = 0;
  for (size_t code = 0; code < CODE_COUNT; code++)
    count += by_code[code].count;
  printf("%" PRIu64 "\n", count);
  return 0;
}
