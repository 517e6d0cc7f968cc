#include "daemon/http/content_decoder.h"

#include "daemon/http/header_value.h"

#define ZLIB_CONST
#include <inttypes.h>
#include <zlib.h>
#include <zstd.h>

enum { PIECE_SIZE = 256 * KIB, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

struct ContentDecoder {
  const char *name;
  // Decodes into `output`, and sets `whole`. NULL when there is no encoding.
  bool (*decode)(ContentDecoder *decoder, Text *input, size_t *produced, Error *error);
  char *output;
  uint64_t consumed;
  bool whole; // The input so far ends where a gzip member or a zstd frame does.
  z_stream gzip;
  ZSTD_DCtx *zstd;
};

static bool fail_damaged(const ContentDecoder *decoder, const char *cause, Error *error) {
  return FAIL(error, ERROR_BAD_REQUEST, "the %s body cannot be decoded near byte %" PRIu64 ": %s",
              decoder->name, decoder->consumed, cause);
}

static void consume(ContentDecoder *decoder, Text *input, size_t size) {
  decoder->consumed += size;
  *input = text_from(*input, size);
}

static bool decode_gzip(ContentDecoder *decoder, Text *input, size_t *produced, Error *error) {
  z_stream *gzip = &decoder->gzip;
  if (decoder->whole)
    (void)inflateReset(gzip); // Another member follows. It fails only for a null stream.
  gzip->next_in = (const Bytef *)input->data;
  gzip->avail_in = (uInt)input->size;
  gzip->next_out = (Bytef *)decoder->output;
  gzip->avail_out = PIECE_SIZE;
  int status = inflate(gzip, Z_NO_FLUSH);
  consume(decoder, input, input->size - gzip->avail_in);
  *produced = PIECE_SIZE - gzip->avail_out;
  decoder->whole = status == Z_STREAM_END;
  return status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR ||
         fail_damaged(decoder, gzip->msg ? gzip->msg : zError(status), error);
}

static bool decode_zstd(ContentDecoder *decoder, Text *input, size_t *produced, Error *error) {
  ZSTD_inBuffer in = {input->data, input->size, 0};
  ZSTD_outBuffer out = {decoder->output, PIECE_SIZE, 0};
  size_t status = ZSTD_decompressStream(decoder->zstd, &out, &in);
  consume(decoder, input, in.pos);
  *produced = out.pos;
  decoder->whole = status == 0;
  return !ZSTD_isError(status) || fail_damaged(decoder, ZSTD_getErrorName(status), error);
}

static void content_decoder_free(void *resource) {
  ContentDecoder *decoder = resource;
  (void)inflateEnd(&decoder->gzip);
  (void)ZSTD_freeDCtx(decoder->zstd);
}

static bool choose(ContentDecoder *decoder, Text encoding, Error *error) {
  if (header_word_is(encoding, "gzip") || header_word_is(encoding, "x-gzip")) {
    decoder->name = "gzip";
    decoder->decode = decode_gzip;
    return inflateInit2(&decoder->gzip, GZIP_WINDOW_BITS) == Z_OK || FAIL_MEMORY(error);
  }
  if (header_word_is(encoding, "zstd")) {
    decoder->name = "zstd";
    decoder->decode = decode_zstd;
    decoder->zstd = ZSTD_createDCtx();
    return decoder->zstd || FAIL_MEMORY(error);
  }
  return FAIL(error, ERROR_BAD_ENCODING,
              "Content-Encoding '%.*s' is not supported; use gzip or zstd", TEXT_ARGS(encoding));
}

ContentDecoder *content_decoder_new(Arena *arena, const char *encoding, Error *error) {
  ContentDecoder *decoder = ARENA_NEW(arena, ContentDecoder, 1, error);
  if (!decoder || !encoding || !*encoding || header_word_is(text_of(encoding), "identity"))
    return decoder;
  if (!arena_adopt(arena, decoder, content_decoder_free, error) ||
      !choose(decoder, text_of(encoding), error))
    return NULL;
  decoder->output = ARENA_NEW(arena, char, PIECE_SIZE, error);
  return decoder->output ? decoder : NULL;
}

bool content_decoder_next(ContentDecoder *decoder, Text *input, Text *piece, Error *error) {
  if (!decoder->decode) {
    *piece = *input;
    *input = TEXT("");
    return true;
  }
  *piece = (Text){decoder->output, 0};
  // Even with no input, a decoder in mid-stream may hold output that did not fit before.
  while (input->size || !decoder->whole) {
    if (!decoder->decode(decoder, input, &piece->size, error))
      return false;
    if (piece->size || !input->size)
      break;
  }
  return true;
}

bool content_decoder_finish(const ContentDecoder *decoder, Error *error) {
  return !decoder->decode || decoder->whole || fail_damaged(decoder, "it is cut short", error);
}
