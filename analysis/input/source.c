#include "analysis/input/source.h"

#include "analysis/base/file.h"

#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

Source source_slice(const Source *source, uint64_t offset, uint64_t size) {
  Source slice = *source;
  offset = smaller(offset, source->extent.size);
  slice.extent.offset += offset;
  if (slice.memory)
    slice.memory += offset;
  slice.extent.size = smaller(size, source->extent.size - offset);
  return slice;
}

typedef struct {
  void *address;
  size_t size;
} MappedPages;

static void unmap(void *resource) {
  MappedPages *pages = resource;
  munmap(pages->address, pages->size);
}

bool source_map(const Source *source, Arena *arena, Text *bytes, Error *error) {
  *bytes = source->memory ? (Text){source->memory, source->extent.size} : TEXT("");
  if (source->memory || source->extent.size == 0)
    return true;
  MappedPages *pages = ARENA_NEW(arena, MappedPages, 1, error);
  if (!pages)
    return false;
  uint64_t lead = source->extent.offset % (uint64_t)getpagesize();
  pages->size = lead + source->extent.size;
  pages->address = mmap(NULL, pages->size, PROT_READ, MAP_PRIVATE, source->file,
                        (off_t)(source->extent.offset - lead));
  if (pages->address == MAP_FAILED)
    return FAIL_SYSTEM(error, "cannot map the file");
  *bytes = (Text){(const char *)pages->address + lead, source->extent.size};
  return arena_adopt(arena, pages, unmap, error);
}

void window_open(Window *window, const Source *source) {
  window->source = *source;
  window->offset = 0;
  window->size = 0;
}

bool window_read(Window *window, uint64_t offset, size_t size, Text *bytes, Error *error) {
  Extent ahead = source_slice(&window->source, offset, WINDOW_SIZE).extent;
  size = smaller(size, ahead.size);
  *bytes = TEXT("");
  if (size == 0)
    return true;
  if (window->source.memory) {
    *bytes = (Text){window->source.memory + offset, size};
    return true;
  }
  if (offset < window->offset || offset + size > window->offset + window->size) {
    window->size = 0;
    if (!file_read_at(window->source.file, ahead.offset, window->bytes, ahead.size, error))
      return false;
    window->offset = offset;
    window->size = ahead.size;
  }
  *bytes = (Text){window->bytes + (offset - window->offset), size};
  return true;
}

uint64_t number_at(Text bytes, size_t offset, size_t size, bool big_endian) {
  Text field = text_slice(bytes, offset, offset + size);
  uint64_t number = 0;
  for (size_t i = 0; i < field.size; i++)
    number |= (uint64_t)(unsigned char)field.data[i] << 8 * (big_endian ? size - 1 - i : i);
  return number;
}

uint64_t stamp_of(const struct stat *status) {
  // The device number is left out, because a restart of the machine can change it.
  uint64_t facts[] = {status->st_ino, (uint64_t)status->st_size, (uint64_t)status->st_ctim.tv_sec,
                      (uint64_t)status->st_ctim.tv_nsec};
  return XXH3_64bits(facts, sizeof facts) | 1;
}
