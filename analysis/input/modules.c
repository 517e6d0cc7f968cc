// Finds the modules in bitcode by stepping over its top-level blocks.
#include "analysis/input/contents.h"
#include "analysis/read/bitstream.h"

enum { BLOCK_HEADER_SIZE = 8, WRAPPER_SIZE = 20 };

typedef struct {
  Walk *walk;
  const Place *place;
  Window *window;
  Extent *wrapper;      // The header around the stream that is being read, or NULL.
  ARRAY(uint64_t) cuts; // Where that stream's second and later modules begin.
  bool *embeds_offload; // NULL if nobody asks.
} Splitter;

static void splitter_free(Splitter *splitter) {
  array_free(&splitter->cuts);
}

// Linkers pad with zeros, and Apple's ar with line ends.
static bool skip_padding(Window *window, uint64_t *position, uint64_t limit, Error *error) {
  for (Text byte; *position < limit; ++*position) {
    if (!window_read(window, *position, 1, &byte, error))
      return false;
    if (byte.data[0] != '\0' && byte.data[0] != '\n')
      break;
  }
  return true;
}

// The blocks stop at `*end`. What follows is padding and another stream, or else it is damage,
// which stays in the stream for the readers to report.
static bool settle_end(Window *window, uint64_t *end, uint64_t limit, Error *error) {
  uint64_t next = *end;
  Text magic;
  if (!skip_padding(window, &next, limit, error))
    return false;
  if (next == limit)
    return true;
  if (!window_read(window, next, BITSTREAM_MAGIC_SIZE, &magic, error))
    return false;
  if (!text_equal(magic, BITCODE_MAGIC) && !text_equal(magic, WRAPPER_MAGIC))
    *end = limit;
  return true;
}

// Looks for the name of the global that holds device code. Reads overlap, or they could split it.
static bool scan_strings(Splitter *splitter, uint64_t start, uint64_t end, Error *error) {
  const Text name = TEXT("llvm.embedded.object");
  for (uint64_t at = start; at < end; at += WINDOW_SIZE - name.size) {
    Text strings;
    if (!window_read(splitter->window, at, smaller(end - at, WINDOW_SIZE), &strings, error))
      return false;
    *splitter->embeds_offload |= text_contains(strings, name);
  }
  return true;
}

static bool scan_blocks(Splitter *splitter, uint64_t start, uint64_t limit, uint64_t *end,
                        Error *error) {
  bool in_module = false;
  for (*end = start + BITSTREAM_MAGIC_SIZE; limit - *end >= BLOCK_HEADER_SIZE;) {
    Text header;
    if (!window_read(splitter->window, *end, BLOCK_HEADER_SIZE, &header, error))
      return false;
    // Two bits say ENTER_SUBBLOCK, the next eight are the block, and the second word is its length.
    uint64_t word = number_at(header, 0, 4, false);
    if ((word & 3) != ID_ENTER_BLOCK)
      break;
    uint64_t block = word >> 2 & 0xFF;
    if (block == BLOCK_IDENTIFICATION || block == BLOCK_MODULE) {
      if (in_module && !ARRAY_PUSH(&splitter->cuts, *end - start, error))
        return false;
      in_module = block == BLOCK_MODULE;
    }
    uint64_t body = *end + BLOCK_HEADER_SIZE;
    *end = smaller(body + 4 * number_at(header, 4, 4, false), limit);
    if (block == BLOCK_STRING_TABLE && splitter->embeds_offload &&
        !scan_strings(splitter, body, *end, error))
      return false;
  }
  return settle_end(splitter->window, end, limit, error);
}

// Lists the stream at `*position`, and moves past it.
static bool list_stream(Splitter *splitter, uint64_t *position, uint64_t limit, Error *error) {
  uint64_t start = *position;
  Text head;
  if (!window_read(splitter->window, start, smaller(16, limit - start), &head, error))
    return false;
  InputKind kind = content_of(head) == CONTENT_THINLTO_INDEX ? KIND_THINLTO_INDEX : KIND_BITCODE;
  splitter->cuts.count = 0;
  *position = limit;
  if (text_starts_with(head, BITCODE_MAGIC) &&
      !scan_blocks(splitter, start, limit, position, error))
    return false;
  Unit unit = {.kind = kind,
               .skip_reason = walk_wants(splitter->walk, kind) ? NULL : NOT_READ,
               .stream = source_slice(&splitter->window->source, start, *position - start).extent,
               .companion = splitter->wrapper};
  for (size_t i = 0; i <= splitter->cuts.count; i++) {
    unit.begin = unit.end;
    unit.end = i < splitter->cuts.count ? splitter->cuts.items[i] : unit.stream.size;
    if (!walk_add(splitter->walk, splitter->place, unit, error))
      return false;
  }
  return true;
}

// Lists the stream at `*position`, or all those in the wrapper there, and moves past them.
static bool list_next(Splitter *splitter, uint64_t *position, Error *error) {
  Window *window = splitter->window;
  uint64_t limit = window->source.extent.size;
  Text header;
  if (!window_read(window, *position, WRAPPER_SIZE, &header, error))
    return false;
  uint64_t offset = number_at(header, 8, 4, false);
  if (!text_starts_with(header, WRAPPER_MAGIC) || offset < WRAPPER_SIZE ||
      offset > limit - *position)
    return list_stream(splitter, position, limit, error);
  Extent wrapper = source_slice(&window->source, *position, WRAPPER_SIZE).extent;
  *position += offset;
  limit = smaller(*position + number_at(header, 12, 4, false), limit);
  splitter->wrapper = &wrapper;
  bool listed = true;
  do
    listed = list_stream(splitter, position, limit, error) &&
             skip_padding(window, position, limit, error);
  while (listed && *position < limit);
  splitter->wrapper = NULL;
  return listed;
}

bool list_modules(Walk *walk, const Place *place, Window *window, bool *embeds_offload,
                  Error *error) {
  SCOPED(splitter_free) Splitter splitter = {walk, place, .window = window};
  splitter.embeds_offload = embeds_offload;
  uint64_t size = window->source.extent.size;
  uint64_t position = 0;
  do {
    if (!list_next(&splitter, &position, error) || !skip_padding(window, &position, size, error))
      return false;
  } while (position < size);
  return true;
}
