#include "daemon/http/body_builder.h"

#include "analysis/base/buffer.h"
#include "daemon/http/content_decoder.h"
#include "daemon/http/header_value.h"
#include "daemon/http/multipart.h"

#include <inttypes.h>

enum { DECODED_PER_FEED = 8 * MIB };

struct BodyBuilder {
  Body *body;
  Spool spool;
  ContentDecoder *decoder;
  uint64_t announced_size;
  uint64_t sent_size;
  uint64_t decoded_size;
  // One for each kind of body.
  BodyFile raw;
  Buffer json;
  Multipart *multipart;
};

static bool check_size(const BodyBuilder *builder, uint64_t size, const char *what, Error *error) {
  const ServerSettings *settings = builder->spool.settings;
  bool is_json = builder->body->kind == BODY_JSON;
  uint64_t limit = is_json ? settings->max_field : settings->max_upload;
  return size <= limit ||
         FAIL(error, ERROR_TOO_LARGE, "the %s is over the limit of %" PRIu64 " bytes (%s)", what,
              limit, is_json ? "max-field" : "max-upload");
}

static BodyKind kind_of(Text content_type) {
  Text media_type = header_main_word(content_type);
  if (header_word_is(media_type, "application/json"))
    return BODY_JSON;
  return header_word_is(media_type, "multipart/form-data") ? BODY_MULTIPART : BODY_RAW;
}

static void body_builder_free(void *resource) {
  BodyBuilder *builder = resource;
  buffer_free(&builder->json);
}

BodyBuilder *body_builder_new(Request *request, const ServerSettings *settings,
                              uint64_t announced_size, Error *error) {
  Arena *arena = &request->arena;
  BodyBuilder *builder = ARENA_NEW(arena, BodyBuilder, 1, error);
  if (!builder || !arena_adopt(arena, builder, body_builder_free, error))
    return NULL;
  const char *header = request_header(request, "Content-Type");
  Text content_type = text_of(header ? header : "");
  builder->body = &request->body;
  builder->body->kind = kind_of(content_type);
  builder->body->json = TEXT("");
  builder->spool = (Spool){.settings = settings, .body = builder->body};
  builder->announced_size = announced_size;
  if (!check_size(builder, announced_size, "body", error))
    return NULL;
  if (builder->body->kind == BODY_MULTIPART &&
      !(builder->multipart = multipart_new(arena, content_type, &builder->spool, error)))
    return NULL;
  builder->decoder = content_decoder_new(arena, request_header(request, "Content-Encoding"), error);
  return builder->decoder ? builder : NULL;
}

bool body_builder_begin(BodyBuilder *builder, Error *error) {
  return spool_check_room(&builder->spool, builder->announced_size, error) &&
         (builder->body->kind == BODY_JSON || spool_open(&builder->spool, error));
}

static bool store(BodyBuilder *builder, Text piece, Error *error) {
  if (builder->body->kind == BODY_RAW)
    return spool_append(&builder->spool, piece, error);
  if (builder->body->kind == BODY_MULTIPART)
    return multipart_feed(builder->multipart, piece, error);
  buffer_append(&builder->json, piece);
  return buffer_check(&builder->json, error);
}

bool body_builder_feed(BodyBuilder *builder, Text *input, bool *drained, Error *error) {
  uint64_t enough = builder->decoded_size + DECODED_PER_FEED;
  do {
    size_t offered = input->size;
    Text piece;
    if (!content_decoder_next(builder->decoder, input, &piece, error))
      return false;
    builder->sent_size += offered - input->size;
    builder->decoded_size += piece.size;
    if (!check_size(builder, builder->sent_size, "body", error) ||
        !check_size(builder, builder->decoded_size, "decoded body", error) ||
        !store(builder, piece, error))
      return false;
    *drained = piece.size == 0;
  } while (!*drained && builder->decoded_size < enough);
  return true;
}

bool body_builder_finish(BodyBuilder *builder, Error *error) {
  Body *body = builder->body;
  if (!content_decoder_finish(builder->decoder, error))
    return false;
  if (body->kind == BODY_MULTIPART)
    return multipart_finish(builder->multipart, error);
  if (body->kind == BODY_JSON) {
    body->json = (Text){buffer_string(&builder->json, error), builder->json.size};
    return body->json.data != NULL;
  }
  builder->raw = (BodyFile){.field = TEXT(""), .name = TEXT(""), .size = body->spool_size};
  body->files = &builder->raw;
  body->file_count = 1;
  return true;
}
