// A Content-Type header, a line end, and a multipart body. However the body is cut into pieces on
// its way, the outcome must be the same.
#include "daemon/http/multipart.h"
#include "analysis/base/buffer.h"
#include "daemon/http/header_value.h"
#include "tests/fuzz/fuzz.h"

static void describe_text(Buffer *out, Text text) {
  buffer_printf(out, "%zu:", text.size);
  buffer_append(out, text);
}

static void describe_body(const Body *body, Arena *arena, Buffer *out) {
  for (size_t i = 0; i < body->fields.count; i++) {
    describe_text(out, body->fields.items[i].name);
    describe_text(out, body->fields.items[i].value);
  }
  for (size_t i = 0; i < body->file_count; i++) {
    BodyFile file = body->files[i];
    Error error = {0};
    char *bytes = ARENA_NEW(arena, char, file.size, &error);
    REQUIRE(bytes && file_read_at(body->spool, file.offset, bytes, file.size, &error));
    describe_text(out, file.field);
    describe_text(out, file.name);
    describe_text(out, (Text){bytes, file.size});
  }
}

static bool split(Text content_type, Text bytes, size_t piece_size, Buffer *out) {
  SCOPED(arena_free) Arena arena = {0};
  Error error = {0};
  ServerSettings settings = {.spool_directory = fuzz_directory(), .max_field = KIB};
  Body body = {.spool = fuzz_file(TEXT(""), &arena)};
  Spool spool = {.settings = &settings, .body = &body};
  Multipart *multipart = multipart_new(&arena, content_type, &spool, &error);
  bool sound = multipart != NULL;
  for (; sound && bytes.size; bytes = text_from(bytes, piece_size)) {
    Text piece = text_slice(bytes, 0, piece_size);
    sound = multipart_feed(multipart, (Text){fuzz_copy(piece, &arena), piece.size}, &error);
  }
  sound = fuzz_outcome(sound && multipart_finish(multipart, &error), &error);
  if (sound)
    describe_body(&body, &arena, out);
  return sound;
}

static void run(Text bytes) {
  SCOPED(buffer_free) Buffer whole = {0};
  SCOPED(buffer_free) Buffer pieces = {0};
  Text content_type = TEXT("");
  text_next(&bytes, '\n', &content_type);
  if (!header_word_is(header_main_word(content_type), "multipart/form-data"))
    return;
  bool sound = split(content_type, bytes, bytes.size, &whole);
  REQUIRE(split(content_type, bytes, 1 + bytes.size % 23, &pieces) == sound);
  REQUIRE(text_equal(buffer_text(&whole), buffer_text(&pieces)));
}

FUZZ_TARGET("multipart", run)
