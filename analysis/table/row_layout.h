// The details of row_file.h's format that its writer and reader share.
#pragma once

#include "analysis/table/schema.h"

#include <xxhash.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "row files are little-endian");

#define ROW_FILE_MAGIC "IRSTROWS"

typedef struct {
  char magic[8];
  uint32_t version;
  uint32_t zero;
} FileHeader;

// The header has a check of its own, so that a reader can pass over other channels' payloads.
typedef struct {
  uint32_t size;
  uint16_t channel;
  uint16_t rows;
  uint32_t payload_check;
  uint32_t header_check;
} FrameHeader;

#define LARGEST_PAYLOAD (256 * MIB)

static inline uint32_t payload_check(Text payload) {
  return (uint32_t)XXH3_64bits(payload.data, payload.size);
}

static inline uint32_t header_check(const FrameHeader *header) {
  return (uint32_t)XXH3_64bits(header, offsetof(FrameHeader, header_check));
}

// The rows of origin and schema frames.
static const Column origin_frame_columns[] = {{.name = "project"}, {.name = "module"}};
static const Column schema_frame_columns[] = {{.name = "name"},
                                              {.name = "type", .type = TYPE_UNSIGNED},
                                              {.name = "merge", .type = TYPE_UNSIGNED},
                                              {.name = "joined", .type = TYPE_UNSIGNED}};
