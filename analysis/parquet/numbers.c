#include "analysis/parquet/numbers.h"

#include "analysis/parquet/thrift.h"

#include <endian.h>

enum { WIDEST = 32, LARGEST_BLOCK = 1 << 20 };

static uint32_t unpack(Text bytes, unsigned width, uint64_t index) {
  Text place = text_from(bytes, index * width / 8);
  uint64_t word = 0;
  memcpy(&word, place.data, smaller(place.size, sizeof word));
  return (uint32_t)(le64toh(word) >> index * width % 8 & (((uint64_t)1 << width) - 1));
}

bool runs_decode(Text bytes, unsigned width, uint32_t *numbers, size_t count) {
  for (size_t done = 0; done < count;) {
    uint64_t header = 0;
    if (width > WIDEST || !varint_take(&bytes, &header) || header < 2 || header > UINT32_MAX)
      return false;
    bool is_packed = header & 1;
    uint64_t length = smaller((header >> 1) * (is_packed ? 8 : 1), count - done);
    Text run;
    // Only the last run can be longer than is needed, and some writers leave out its padding.
    if (!text_take(&bytes, ((is_packed ? length : 1) * width + 7) / 8, &run))
      return false;
    for (uint64_t i = 0; i < length; i++)
      numbers[done++] = unpack(run, width, is_packed ? i : 0);
  }
  return true;
}

bool deltas_take(Text *rest, uint32_t *numbers, size_t count) {
  uint64_t block = 0;
  uint64_t parts = 0;
  uint64_t stated = 0;
  int64_t first = 0;
  if (!varint_take(rest, &block) || !varint_take(rest, &parts) || !varint_take(rest, &stated) ||
      !zigzag_take(rest, &first) || stated != count || block > LARGEST_BLOCK || parts == 0 ||
      block < parts)
    return false;
  if (count > 0)
    numbers[0] = (uint32_t)first;
  for (size_t done = 1; done < count;) {
    int64_t least = 0;
    Text widths;
    if (!zigzag_take(rest, &least) || !text_take(rest, parts, &widths))
      return false;
    for (size_t part = 0; part < parts && done < count; part++) {
      unsigned width = (unsigned char)widths.data[part];
      Text packed;
      if (width > WIDEST || !text_take(rest, block / parts * width / 8, &packed))
        return false;
      for (size_t i = 0; i < block / parts && done < count; i++, done++)
        numbers[done] = numbers[done - 1] + (uint32_t)least + unpack(packed, width, i);
    }
  }
  return true;
}

bool sized_take(Text *rest, Text *taken) {
  Text size;
  return text_take(rest, sizeof(uint32_t), &size) && text_take(rest, unpack(size, 32, 0), taken);
}
