#include "daemon/http/multipart.h"

#include "analysis/base/array.h"
#include "analysis/base/buffer.h"
#include "daemon/http/header_value.h"

#include <inttypes.h>

enum {
  MAX_HEAD_SIZE = 16 * KIB,
  // What a form may hold in memory, in names and fields, beyond one field of the largest size.
  MEMORY_ALLOWANCE = 16 * MIB
};

typedef enum { IN_PREAMBLE, IN_HEAD, IN_FIELD, IN_FILE, IN_EPILOGUE } ParserState;

struct Multipart {
  Arena *arena;
  Spool *spool;
  Text delimiter; // A line end, two dashes and the boundary.
  ParserState state;
  Buffer pending; // What cannot be judged until more has come.
  uint64_t fed;   // Bytes of the body so far.
  uint64_t memory;
  BodyFile part;
  Buffer value;
  ARRAY(Pair) fields;
  ARRAY(BodyFile) files;
};

static void multipart_free(void *resource) {
  Multipart *multipart = resource;
  buffer_free(&multipart->pending);
  buffer_free(&multipart->value);
  array_free(&multipart->fields);
  array_free(&multipart->files);
}

Multipart *multipart_new(Arena *arena, Text content_type, Spool *spool, Error *error) {
  Text boundary;
  if (!header_parameter(content_type, "boundary", arena, &boundary, error))
    return NULL;
  if (boundary.size == 0) {
    FAIL(error, ERROR_BAD_MULTIPART, "Content-Type is multipart/form-data, but has no boundary");
    return NULL;
  }
  const char *delimiter = arena_printf(arena, error, "\r\n--%s", boundary.data);
  Multipart *multipart = delimiter ? ARENA_NEW(arena, Multipart, 1, error) : NULL;
  if (!multipart || !arena_adopt(arena, multipart, multipart_free, error))
    return NULL;
  *multipart = (Multipart){.arena = arena, .spool = spool, .delimiter = text_of(delimiter)};
  buffer_append(&multipart->pending, TEXT("\r\n")); // The first delimiter need not have its own.
  return multipart;
}

static bool charge_memory(Multipart *multipart, size_t size, Error *error) {
  multipart->memory += size;
  return multipart->memory <= MEMORY_ALLOWANCE ||
         multipart->memory - MEMORY_ALLOWANCE <= multipart->spool->settings->max_field ||
         FAIL(error, ERROR_TOO_LARGE, "the form has too many parts; send the files as a tar");
}

static bool read_header(Multipart *multipart, Text line, Error *error) {
  Text name = {0};
  (void)text_next(&line, ':', &name);
  if (header_word_is(name, "Content-Disposition"))
    return header_parameter(line, "name", multipart->arena, &multipart->part.field, error) &&
           header_parameter(line, "filename", multipart->arena, &multipart->part.name, error);
  bool is_encoded = header_word_is(name, "Content-Transfer-Encoding") &&
                    !header_word_is(line, "binary") && !header_word_is(line, "8bit") &&
                    !header_word_is(line, "7bit");
  return !is_encoded ||
         FAIL(error, ERROR_BAD_MULTIPART, "Content-Transfer-Encoding '%.*s' is not supported",
              TEXT_ARGS(text_trim(line)));
}

// `head` runs from the end of a delimiter to the blank line.
static bool begin_part(Multipart *multipart, Text head, Error *error) {
  if (memchr(head.data, '\0', head.size))
    return FAIL(error, ERROR_BAD_MULTIPART, "its headers hold a NUL");
  if (!charge_memory(multipart, head.size + sizeof(BodyFile), error))
    return false;
  Text line;
  if (text_next(&head, '\n', &line) && text_trim(line).size)
    return FAIL(error, ERROR_BAD_MULTIPART, "other text follows the boundary on its line");
  multipart->part = (BodyFile){.offset = multipart->spool->body->spool_size};
  while (text_next(&head, '\n', &line))
    if (!read_header(multipart, line, error))
      return false;
  if (!multipart->part.field.data)
    return FAIL(error, ERROR_BAD_MULTIPART, "it has no Content-Disposition with a name");
  multipart->state = multipart->part.name.data ? IN_FILE : IN_FIELD;
  multipart->value.size = 0;
  return true;
}

static bool add_content(Multipart *multipart, Text bytes, Error *error) {
  if (multipart->state == IN_PREAMBLE)
    return true;
  multipart->part.size += bytes.size;
  if (multipart->state == IN_FILE)
    return spool_append(multipart->spool, bytes, error);
  uint64_t limit = multipart->spool->settings->max_field;
  if (multipart->part.size > limit)
    return FAIL(error, ERROR_TOO_LARGE,
                "the form field '%.*s' is over the limit of %" PRIu64 " bytes (max-field)",
                TEXT_ARGS(multipart->part.field), limit);
  buffer_append(&multipart->value, bytes);
  return buffer_check(&multipart->value, error) && charge_memory(multipart, bytes.size, error);
}

static bool end_part(Multipart *multipart, Error *error) {
  BodyFile part = multipart->part;
  if (multipart->state == IN_FIELD) {
    Pair field = {part.field, buffer_text(&multipart->value)};
    return arena_keep(multipart->arena, &field.value, error) &&
           ARRAY_PUSH(&multipart->fields, field, error);
  }
  // A browser sends a part with no file name and no content where no file was chosen.
  bool is_file = multipart->state == IN_FILE && (part.name.size || part.size);
  return !is_file || ARRAY_PUSH(&multipart->files, part, error);
}

// These two take what they can off `rest`, and change the state if they come to its end.

static bool read_content(Multipart *multipart, Text *rest, Error *error) {
  size_t end = text_before_part(*rest, multipart->delimiter).size;
  bool found = end < rest->size;
  if (!found) // The last bytes may be the start of a delimiter.
    end -= smaller(end, multipart->delimiter.size - 1);
  if (!add_content(multipart, text_slice(*rest, 0, end), error) ||
      (found && !end_part(multipart, error)))
    return false;
  *rest = text_from(*rest, found ? end + multipart->delimiter.size : end);
  if (found)
    multipart->state = IN_HEAD;
  return true;
}

static bool read_head(Multipart *multipart, Text *rest, Error *error) {
  if (text_starts_with(*rest, TEXT("--"))) {
    multipart->state = IN_EPILOGUE;
    return true;
  }
  const Text blank_line = TEXT("\r\n\r\n");
  size_t end = text_before_part(*rest, blank_line).size;
  uint64_t offset = multipart->fed - rest->size;
  if (end > MAX_HEAD_SIZE)
    return FAIL(error, ERROR_BAD_MULTIPART,
                "the part at byte %" PRIu64 " has over %d bytes of headers", offset, MAX_HEAD_SIZE);
  if (end == rest->size)
    return true;
  if (!begin_part(multipart, text_slice(*rest, 0, end), error))
    return FAIL_WITHIN(error, "the part at byte %" PRIu64, offset);
  *rest = text_from(*rest, end + blank_line.size);
  return true;
}

bool multipart_feed(Multipart *multipart, Text bytes, Error *error) {
  if (multipart->state == IN_EPILOGUE)
    return true;
  multipart->fed += bytes.size;
  buffer_append(&multipart->pending, bytes);
  Text rest = {buffer_string(&multipart->pending, error), multipart->pending.size};
  if (!rest.data)
    return false;
  for (ParserState before = IN_EPILOGUE;
       multipart->state != before && multipart->state != IN_EPILOGUE;) {
    before = multipart->state;
    if (!(before == IN_HEAD ? read_head : read_content)(multipart, &rest, error))
      return false;
  }
  memmove(multipart->pending.data, rest.data, rest.size);
  multipart->pending.size = rest.size;
  return true;
}

bool multipart_finish(Multipart *multipart, Error *error) {
  if (multipart->state != IN_EPILOGUE)
    return FAIL(error, ERROR_BAD_MULTIPART,
                "the body ends at byte %" PRIu64 " without the %s boundary '%.*s'", multipart->fed,
                multipart->state == IN_PREAMBLE ? "opening" : "closing",
                TEXT_ARGS(text_from(multipart->delimiter, strlen("\r\n--"))));
  Body *body = multipart->spool->body;
  body->fields = (Pairs){multipart->fields.items, multipart->fields.count};
  body->files = multipart->files.items;
  body->file_count = multipart->files.count;
  return true;
}
