#include "analysis/input/gunzip.h"

#include "analysis/base/file.h"

#include <inttypes.h>
#include <zlib.h>

enum { BLOCK_SIZE = 64 * 1024, GZIP_WINDOW_BITS = MAX_WBITS + 16 };

struct Gunzip {
  Source source;
  uint64_t offset;
  z_stream stream;
  int status; // Z_STREAM_END between the members that `cat` or bgzip joined.
  unsigned char input[BLOCK_SIZE];
  unsigned char output[BLOCK_SIZE];
};

static void end_stream(void *stream) {
  inflateEnd(stream);
}

Gunzip *gunzip_open(const Source *source, Arena *arena, Error *error) {
  Gunzip *gunzip = ARENA_NEW(arena, Gunzip, 1, error);
  if (!gunzip)
    return NULL;
  gunzip->source = *source;
  if (inflateInit2(&gunzip->stream, GZIP_WINDOW_BITS) != Z_OK) {
    FAIL_MEMORY(error);
    return NULL;
  }
  return arena_adopt(arena, &gunzip->stream, end_stream, error) ? gunzip : NULL;
}

static bool refill(Gunzip *gunzip, Error *error) {
  if (gunzip->stream.avail_in > 0)
    return true;
  Extent next = source_slice(&gunzip->source, gunzip->offset, BLOCK_SIZE).extent;
  gunzip->offset += next.size;
  gunzip->stream.next_in = gunzip->input;
  gunzip->stream.avail_in = (unsigned)next.size;
  return file_read_at(gunzip->source.file, next.offset, gunzip->input, next.size, error);
}

bool gunzip_read(Gunzip *gunzip, Text *bytes, Error *error) {
  z_stream *stream = &gunzip->stream;
  stream->next_out = gunzip->output;
  stream->avail_out = BLOCK_SIZE;
  while (stream->avail_out == BLOCK_SIZE) {
    if (gunzip->status != Z_OK && gunzip->status != Z_STREAM_END)
      return FAIL(error, ERROR_BAD_ARCHIVE,
                  "the gzip data is damaged or cut near byte %" PRIu64 ": %s",
                  gunzip->offset - stream->avail_in, stream->msg ? stream->msg : "it ends early");
    if (!refill(gunzip, error))
      return false;
    // Some writers of tar pad the compressed data with zeros.
    if (gunzip->status == Z_STREAM_END && (stream->avail_in == 0 || *stream->next_in == 0))
      break;
    gunzip->status =
        gunzip->status == Z_STREAM_END ? inflateReset(stream) : inflate(stream, Z_NO_FLUSH);
  }
  *bytes = (Text){(const char *)gunzip->output, BLOCK_SIZE - stream->avail_out};
  return true;
}
