#include "analysis/input/decompressor.h"

#include "analysis/base/file.h"

#include <bzlib.h>
#include <inttypes.h>
#include <lzma.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { BLOCK_SIZE = 128 * 1024, GZIP_OR_ZLIB = MAX_WBITS + 32, LARGEST_ZSTD_WINDOW_LOG = 31 };

// A file is a row of frames, as `cat`, bgzip and pzstd write it, each with a checksum of its own.
typedef enum { BETWEEN_FRAMES, IN_FRAME, CORRUPT, OUT_OF_MEMORY } State;

typedef struct {
  const char *name;
  Text magic;
  bool (*begin_frame)(Decompressor *self); // False if memory is short.
  State (*step)(Decompressor *self);       // Takes from `unread`, and adds to `output`.
  void (*release)(Decompressor *self);
} Codec;

struct Decompressor {
  const Codec *codec;
  Source source;
  uint64_t offset;
  State state;
  bool has_unchecked_output; // The current frame has given some.
  const char *cause;         // Of CORRUPT, if the library gives one.
  union {
    lzma_stream xz;
    z_stream zlib;
    bz_stream bzip2;
    ZSTD_DCtx *zstd;
  };
  Text unread;
  size_t output_size;
  char input[BLOCK_SIZE];
  char output[BLOCK_SIZE];
};

static void advance(Decompressor *self, size_t input_left, size_t room_left) {
  self->unread = text_from(self->unread, self->unread.size - input_left);
  self->output_size = BLOCK_SIZE - room_left;
}

static bool begin_zlib(Decompressor *self) {
  return (self->zlib.state ? inflateReset(&self->zlib) : inflateInit2(&self->zlib, GZIP_OR_ZLIB)) ==
         Z_OK;
}

static State step_zlib(Decompressor *self) {
  z_stream *stream = &self->zlib;
  stream->next_in = (const Bytef *)self->unread.data;
  stream->avail_in = (unsigned)self->unread.size;
  stream->next_out = (Bytef *)self->output;
  stream->avail_out = BLOCK_SIZE;
  int status = inflate(stream, Z_NO_FLUSH);
  advance(self, stream->avail_in, stream->avail_out);
  self->cause = stream->msg;
  if (status == Z_OK || status == Z_BUF_ERROR)
    return IN_FRAME;
  return status == Z_STREAM_END ? BETWEEN_FRAMES : status == Z_MEM_ERROR ? OUT_OF_MEMORY : CORRUPT;
}

static void release_zlib(Decompressor *self) {
  inflateEnd(&self->zlib);
}

// Only the worker's memory limit bounds the window, so that `zstd --long=31` is read.
static bool begin_zstd(Decompressor *self) {
  return self->zstd || ((self->zstd = ZSTD_createDCtx()) &&
                        !ZSTD_isError(ZSTD_DCtx_setParameter(self->zstd, ZSTD_d_windowLogMax,
                                                             LARGEST_ZSTD_WINDOW_LOG)));
}

static State step_zstd(Decompressor *self) {
  ZSTD_inBuffer input = {self->unread.data, self->unread.size, 0};
  ZSTD_outBuffer output = {self->output, BLOCK_SIZE, 0};
  size_t status = ZSTD_decompressStream(self->zstd, &output, &input);
  advance(self, input.size - input.pos, output.size - output.pos);
  if (!ZSTD_isError(status))
    return status ? IN_FRAME : BETWEEN_FRAMES;
  self->cause = ZSTD_getErrorName(status);
  return ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation ? OUT_OF_MEMORY : CORRUPT;
}

static void release_zstd(Decompressor *self) {
  ZSTD_freeDCtx(self->zstd);
}

static bool begin_xz(Decompressor *self) {
  return lzma_stream_decoder(&self->xz, UINT64_MAX, 0) == LZMA_OK;
}

static State step_xz(Decompressor *self) {
  lzma_stream *stream = &self->xz;
  stream->next_in = (const uint8_t *)self->unread.data;
  stream->avail_in = self->unread.size;
  stream->next_out = (uint8_t *)self->output;
  stream->avail_out = BLOCK_SIZE;
  lzma_ret status = lzma_code(stream, LZMA_RUN);
  advance(self, stream->avail_in, stream->avail_out);
  if (status == LZMA_OK || status == LZMA_BUF_ERROR)
    return IN_FRAME;
  if (status == LZMA_STREAM_END)
    return BETWEEN_FRAMES;
  return status == LZMA_MEM_ERROR ? OUT_OF_MEMORY : CORRUPT;
}

static void release_xz(Decompressor *self) {
  lzma_end(&self->xz);
}

static void release_bzip2(Decompressor *self) {
  BZ2_bzDecompressEnd(&self->bzip2);
}

static bool begin_bzip2(Decompressor *self) {
  release_bzip2(self);
  return BZ2_bzDecompressInit(&self->bzip2, 0, 0) == BZ_OK;
}

static State step_bzip2(Decompressor *self) {
  bz_stream *stream = &self->bzip2;
  stream->next_in = (char *)self->unread.data;
  stream->avail_in = (unsigned)self->unread.size;
  stream->next_out = self->output;
  stream->avail_out = BLOCK_SIZE;
  int status = BZ2_bzDecompress(stream);
  advance(self, stream->avail_in, stream->avail_out);
  if (status == BZ_OK || status == BZ_STREAM_END)
    return status == BZ_OK ? IN_FRAME : BETWEEN_FRAMES;
  return status == BZ_MEM_ERROR ? OUT_OF_MEMORY : CORRUPT;
}

// zstd is last, and takes all the rest, because it may start with any of its skippable frames.
static const Codec codecs[] = {
    {"gzip", TEXT_INITIALIZER("\x1F\x8B"), begin_zlib, step_zlib, release_zlib},
    {"zlib", TEXT_INITIALIZER("\x78"), begin_zlib, step_zlib, release_zlib},
    {"xz", TEXT_INITIALIZER("\3757zXZ"), begin_xz, step_xz, release_xz},
    {"bzip2", TEXT_INITIALIZER("BZh"), begin_bzip2, step_bzip2, release_bzip2},
    {"zstd", TEXT_INITIALIZER(""), begin_zstd, step_zstd, release_zstd},
};

static void release(void *resource) {
  Decompressor *self = resource;
  self->codec->release(self);
}

static bool refill(Decompressor *self, Error *error) {
  if (self->unread.size > 0)
    return true;
  Extent next = source_slice(&self->source, self->offset, BLOCK_SIZE).extent;
  self->offset += next.size;
  self->unread = (Text){self->input, next.size};
  return file_read_at(self->source.file, next.offset, self->input, next.size, error);
}

Decompressor *decompressor_open(const Source *source, Arena *arena, Error *error) {
  Decompressor *self = ARENA_NEW(arena, Decompressor, 1, error);
  if (!self)
    return NULL;
  self->source = *source;
  if (!refill(self, error))
    return NULL;
  for (self->codec = codecs; !text_starts_with(self->unread, self->codec->magic);)
    self->codec++;
  return arena_adopt(arena, self, release, error) ? self : NULL;
}

static bool damaged(const Decompressor *self, const char *cause, Error *error) {
  return FAIL(error, ERROR_BAD_ARCHIVE, "the %s data is damaged or cut near byte %" PRIu64 ": %s",
              self->codec->name, self->offset - self->unread.size, cause);
}

static bool check_state(const Decompressor *self, Error *error) {
  if (self->state == OUT_OF_MEMORY)
    return FAIL(error, ERROR_MEMORY_LIMIT,
                "the %s data needs a larger window than memory-limit allows; raise that, or "
                "compress with a smaller window, as without zstd's --long",
                self->codec->name);
  return self->state != CORRUPT ||
         damaged(self, self->cause ? self->cause : "it is corrupt, or fails its checksum", error);
}

// xz pads between frames with zeros, and some writers of tar pad after the last.
static bool skip_padding(Decompressor *self) {
  while (text_consume(&self->unread, TEXT("\0"))) {
  }
  return self->unread.size == 0;
}

bool decompressor_read(Decompressor *self, Text *bytes, Error *error) {
  for (self->output_size = 0; self->output_size == 0;) {
    if (!check_state(self, error) || !refill(self, error))
      return false;
    bool is_at_end = self->unread.size == 0;
    if (self->state == BETWEEN_FRAMES && is_at_end)
      break;
    if (self->state == BETWEEN_FRAMES && skip_padding(self))
      continue;
    if (self->state == BETWEEN_FRAMES && !self->codec->begin_frame(self))
      return FAIL_MEMORY(error);
    self->state = self->codec->step(self);
    self->has_unchecked_output =
        self->state != BETWEEN_FRAMES && (self->has_unchecked_output || self->output_size > 0);
    if (self->state == IN_FRAME && is_at_end && self->output_size == 0)
      return damaged(self, "it ends early", error);
  }
  *bytes = (Text){self->output, self->output_size};
  return true;
}

bool decompressor_is_corrupt(const Decompressor *self) {
  return self->state == CORRUPT && self->has_unchecked_output;
}
