// Row files. The input is XORed into a sound table, so that it needs no seed of the format.
#include "analysis/table/row_layout.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/table.h"

// Puts the checks right, as a worker that an input has taken over could.
static void reseal(char *bytes, size_t size) {
  FrameHeader header;
  for (size_t at = sizeof(FileHeader); at + sizeof header <= size;
       at += sizeof header + header.size) {
    memcpy(&header, bytes + at, sizeof header);
    size_t payload = at + sizeof header;
    header.payload_check =
        payload_check(text_slice((Text){bytes, size}, payload, payload + header.size));
    header.header_check = header_check(&header);
    memcpy(bytes + at, &header, sizeof header);
  }
}

static void run(Text changes) {
  SCOPED(arena_free) Arena arena = {0};
  Error error = {0};
  TableSource table = sample_table(&arena);
  size_t size = larger(table.section.size, changes.size);
  char *bytes = ARENA_NEW(&arena, char, size, &error);
  REQUIRE(bytes && file_read_at(table.section.file, 0, bytes, table.section.size, &error));
  for (size_t i = 0; i < changes.size; i++)
    bytes[i] = (char)(bytes[i] ^ changes.data[i]);
  reseal(bytes, size);
  table.section = (Section){fuzz_file((Text){bytes, size}, &arena), 0, size};

  fuzz_outcome(row_file_verify(table.section, &error), &error);
  serve_table(table, &(Shape){0}, FORMAT_JSON);
  serve_table(table, &(Shape){.joined = true}, FORMAT_CSV);
  serve_table(table, &(Shape){.has_rollup = true}, FORMAT_NDJSON);
}

FUZZ_TARGET("row_files", run)
