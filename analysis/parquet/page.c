#include "analysis/parquet/page.h"

#include "analysis/parquet/codes.h"
#include "analysis/parquet/numbers.h"
#include "analysis/parquet/thrift.h"

#include <inttypes.h>
#include <lz4.h>
#include <snappy-c.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

// A few bytes can state any number of rows, and each row takes memory.
enum { MOST_VALUES = 1 << 24 };

typedef struct {
  ThriftField outer[HEADER_FIELDS];
  ThriftField inner[V2_FIELDS]; // The header of its own type of page.
  Text body;
} Header;

static bool damaged(const char *part, Error *error) {
  return FAIL(error, ERROR_BAD_ARCHIVE, "its Parquet page is damaged: %s", part);
}

static bool is_size(int64_t number) {
  return number >= 0 && number <= INT32_MAX;
}

static bool take_header(Text *rest, Header *header, Error *error) {
  const ThriftField *outer = header->outer;
  if (!THRIFT_TAKE(rest, header->outer) || !is_size(outer[HEADER_UNCOMPRESSED_SIZE].number) ||
      !is_size(outer[HEADER_SIZE].number) ||
      !text_take(rest, (size_t)outer[HEADER_SIZE].number, &header->body))
    return damaged("its header, or an earlier page's, cannot be read", error);
  int64_t type = outer[HEADER_TYPE].number;
  Text inner = outer[type == PAGE_DATA      ? HEADER_DATA
                     : type == PAGE_DATA_V2 ? HEADER_DATA_V2
                                            : HEADER_DICTIONARY]
                   .bytes;
  return (THRIFT_TAKE(&inner, header->inner) &&
          (uint64_t)header->inner[DATA_VALUES].number <= MOST_VALUES) ||
         damaged("its header has no type, or too many values", error);
}

bool page_take(Text *rest, Page *page, Error *error) {
  Header header;
  Text start = *rest;
  if (!take_header(rest, &header, error))
    return false;
  *page = (Page){.bytes = text_slice(start, 0, start.size - rest->size),
                 .type = header.outer[HEADER_TYPE].number,
                 .count = (size_t)header.inner[DATA_VALUES].number,
                 .uncompressed_size = (uint64_t)header.outer[HEADER_UNCOMPRESSED_SIZE].number};
  return true;
}

static bool gunzip(Text bytes, char *out, size_t size) {
  enum { ZLIB_OR_GZIP = MAX_WBITS + 32 };
  z_stream stream = {.next_in = (Bytef *)bytes.data,
                     .avail_in = (uInt)bytes.size,
                     .next_out = (Bytef *)out,
                     .avail_out = (uInt)size};
  bool is_whole = inflateInit2(&stream, ZLIB_OR_GZIP) == Z_OK &&
                  inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
  return inflateEnd(&stream) == Z_OK && is_whole;
}

static bool decompress(uint32_t codec, size_t size, Arena *arena, Text *bytes, Error *error) {
  if (codec == CODEC_NONE || size == 0)
    return bytes->size == size || codec != CODEC_NONE || damaged("its two sizes differ", error);
  // Not the arena's memory, which would be zeroed first.
  char *out = malloc(size);
  if (!out)
    return FAIL_MEMORY(error);
  if (!arena_adopt(arena, out, free, error))
    return false;
  size_t given = size;
  bool is_whole = false;
  if (codec == CODEC_SNAPPY)
    is_whole = snappy_uncompress(bytes->data, bytes->size, out, &given) == SNAPPY_OK;
  else if (codec == CODEC_GZIP)
    is_whole = gunzip(*bytes, out, size);
  else if (codec == CODEC_ZSTD)
    is_whole = ZSTD_decompress(out, size, bytes->data, bytes->size) == size;
  else if (codec == CODEC_LZ4_RAW)
    is_whole = LZ4_decompress_safe(bytes->data, out, (int)bytes->size, (int)size) == (int)size;
  else
    return FAIL(error, ERROR_UNSUPPORTED_VERSION,
                "its Parquet codec, number %" PRIu32 ", is not read; write the file with snappy, "
                "gzip, zstd, lz4 or none",
                codec);
  *bytes = (Text){out, size};
  return (is_whole && given == size) || damaged("it does not decompress", error);
}

// Version 2 keeps its levels out of what is compressed.
static bool split_body(const Header *header, PageCoding coding, Arena *arena, Text *levels,
                       Text *values, Error *error) {
  const ThriftField *inner = header->inner;
  int64_t type = header->outer[HEADER_TYPE].number;
  size_t size = (size_t)header->outer[HEADER_UNCOMPRESSED_SIZE].number;
  *values = header->body;
  if (type != PAGE_DATA_V2)
    return decompress(coding.codec, size, arena, values, error) &&
           (type == PAGE_DICTIONARY || !coding.is_optional ||
            (inner[DATA_LEVEL_ENCODING].number == ENCODING_RLE && sized_take(values, levels)) ||
            damaged("its levels cannot be read", error));
  if (inner[V2_REPETITIONS_SIZE].number != 0 ||
      !text_take(values, (size_t)inner[V2_LEVELS_SIZE].number, levels) || levels->size > size)
    return damaged("its levels cannot be read", error);
  bool is_compressed = !inner[V2_IS_COMPRESSED].is_set || inner[V2_IS_COMPRESSED].number;
  return decompress(is_compressed ? coding.codec : CODEC_NONE, size - levels->size, arena, values,
                    error);
}

static bool decode_plain(Text rest, Text *values, size_t count, Error *error) {
  for (size_t i = 0; i < count; i++)
    if (!sized_take(&rest, &values[i]))
      return damaged("a value runs past its end", error);
  return true;
}

static bool decode_lengths(Text rest, uint32_t *lengths, Text *values, size_t count, Error *error) {
  if (!deltas_take(&rest, lengths, count))
    return damaged("the lengths of its values cannot be read", error);
  for (size_t i = 0; i < count; i++)
    if (!text_take(&rest, lengths[i], &values[i]))
      return damaged("a value runs past its end", error);
  return true;
}

// Each value is stored without the bytes that start the one before it too.
static bool decode_prefixed(Text rest, uint32_t *lengths, Text *values, size_t count, Arena *arena,
                            Error *error) {
  uint32_t *shared = ARENA_NEW(arena, uint32_t, count, error);
  if (!shared ||
      !(deltas_take(&rest, shared, count) || damaged("its prefixes cannot be read", error)) ||
      !decode_lengths(rest, lengths, values, count, error))
    return false;
  Text previous = TEXT("");
  for (size_t i = 0; i < count; previous = values[i++]) {
    if (shared[i] > previous.size)
      return damaged("a prefix is longer than the value before it", error);
    char *whole = ARENA_NEW(arena, char, shared[i] + values[i].size, error);
    if (!whole)
      return false;
    memcpy(mempcpy(whole, previous.data, shared[i]), values[i].data, values[i].size);
    values[i] = (Text){whole, shared[i] + values[i].size};
  }
  return true;
}

static bool decode_values(Page *page, int64_t encoding, Text bytes, size_t count, Arena *arena,
                          Error *error) {
  uint32_t *numbers = ARENA_NEW(arena, uint32_t, count, error);
  if (!numbers)
    return false;
  if (encoding == ENCODING_PLAIN_DICTIONARY || encoding == ENCODING_RLE_DICTIONARY) {
    page->indexes = numbers;
    return (bytes.size > 0 &&
            runs_decode(text_from(bytes, 1), (unsigned char)bytes.data[0], numbers, count)) ||
           damaged("its dictionary indexes cannot be read", error);
  }
  Text *values = ARENA_NEW(arena, Text, count, error);
  if (!(page->values = values))
    return false;
  if (encoding == ENCODING_PLAIN)
    return decode_plain(bytes, values, count, error);
  if (encoding == ENCODING_DELTA_LENGTHS)
    return decode_lengths(bytes, numbers, values, count, error);
  return encoding == ENCODING_DELTA_BYTES
             ? decode_prefixed(bytes, numbers, values, count, arena, error)
             : damaged("its encoding is not one for bytes", error);
}

bool page_decode(Page *page, PageCoding coding, Arena *arena, Error *error) {
  Header header;
  Text rest = page->bytes;
  Text levels = TEXT("");
  Text values;
  if (!take_header(&rest, &header, error))
    return false;
  ThriftField crc = header.outer[HEADER_CRC];
  if (crc.is_set &&
      crc32_z(0, (const Bytef *)header.body.data, header.body.size) != (uint32_t)crc.number)
    return damaged("its checksum is wrong", error);
  if (!split_body(&header, coding, arena, &levels, &values, error))
    return false;
  size_t count = page->count;
  if (coding.is_optional && page->type != PAGE_DICTIONARY) {
    uint32_t *is_present = ARENA_NEW(arena, uint32_t, page->count, error);
    if (!is_present || !(runs_decode(levels, 1, is_present, page->count) ||
                         damaged("its levels cannot be read", error)))
      return false;
    page->is_present = is_present;
    for (size_t i = 0; i < page->count; i++)
      count -= !is_present[i];
  }
  page->value_count = count;
  int64_t encoding = header.inner[page->type == PAGE_DATA_V2 ? V2_ENCODING : DATA_ENCODING].number;
  return count == 0 ||
         decode_values(page, page->type == PAGE_DICTIONARY ? ENCODING_PLAIN : encoding, values,
                       count, arena, error);
}
