#include "daemon/http/content_encoder.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

// The fastest level keeps up with a network, and tables still shrink to a fraction.
enum { LEVEL = 1, GZIP_WINDOW_BITS = 16 + MAX_WBITS, GZIP_MEMORY_LEVEL = 8 };

struct ContentEncoder {
  z_stream gzip;
  ZSTD_CCtx *zstd; // NULL for gzip.
  char output[64 * KIB];
};

static void content_encoder_free(void *resource) {
  ContentEncoder *encoder = resource;
  (void)deflateEnd(&encoder->gzip);
  (void)ZSTD_freeCCtx(encoder->zstd);
}

ContentEncoder *content_encoder_new(Arena *arena, const char *coding, Error *error) {
  ContentEncoder *encoder = ARENA_NEW(arena, ContentEncoder, 1, error);
  if (!encoder || !arena_adopt(arena, encoder, content_encoder_free, error))
    return NULL;
  bool is_ready = strcmp(coding, "gzip") == 0
                      ? deflateInit2(&encoder->gzip, LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS,
                                     GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK
                      : (encoder->zstd = ZSTD_createCCtx()) &&
                            !ZSTD_isError(ZSTD_CCtx_setParameter(encoder->zstd,
                                                                 ZSTD_c_compressionLevel, LEVEL));
  return is_ready || FAIL_MEMORY(error) ? encoder : NULL;
}

static bool encode_gzip(ContentEncoder *encoder, Text piece, bool is_last, Buffer *out) {
  z_stream *gzip = &encoder->gzip;
  gzip->next_in = (const Bytef *)piece.data;
  gzip->avail_in = (uInt)piece.size;
  do {
    gzip->next_out = (Bytef *)encoder->output;
    gzip->avail_out = sizeof encoder->output;
    if (deflate(gzip, is_last ? Z_FINISH : Z_NO_FLUSH) == Z_STREAM_ERROR)
      return false;
    buffer_append(out, (Text){encoder->output, sizeof encoder->output - gzip->avail_out});
  } while (gzip->avail_out == 0);
  return piece.size <= UINT32_MAX;
}

static bool encode_zstd(ContentEncoder *encoder, Text piece, bool is_last, Buffer *out) {
  ZSTD_inBuffer in = {piece.data, piece.size, 0};
  size_t unflushed = 0;
  do {
    ZSTD_outBuffer made = {encoder->output, sizeof encoder->output, 0};
    unflushed =
        ZSTD_compressStream2(encoder->zstd, &made, &in, is_last ? ZSTD_e_end : ZSTD_e_continue);
    if (ZSTD_isError(unflushed))
      return false;
    buffer_append(out, (Text){encoder->output, made.pos});
  } while (is_last ? unflushed > 0 : in.pos < in.size);
  return true;
}

bool content_encode(ContentEncoder *encoder, Text piece, bool is_last, Buffer *out, Error *error) {
  if (!(encoder->zstd ? encode_zstd : encode_gzip)(encoder, piece, is_last, out))
    return FAIL(error, ERROR_INTERNAL, "cannot compress the reply");
  return buffer_check(out, error);
}
