#include "analysis/input/ar.h"

#include <inttypes.h>

enum { MAGIC_SIZE = 8, NAME_END = 16, SIZE_FIELD = 48, SIZE_END = 58, HEADER_SIZE = 60 };

typedef struct {
  Window window;
  uint64_t position; // Of the current header.
  Text long_names;
  char short_name[NAME_END];
  Arena arena;
} ArReader;

typedef struct {
  Text name;
  Source bytes;
  uint64_t size;
} ArMember;

static void ar_reader_free(ArReader *reader) {
  arena_free(&reader->arena);
}

static bool damaged(const ArReader *reader, Error *error) {
  return FAIL(error, ERROR_BAD_ARCHIVE,
              "the archive is damaged or cut: a header should follow at byte %" PRIu64,
              reader->position);
}

// GNU ends a name with a slash and a line end, and Microsoft and BSD with a NUL.
static Text first_name(Text names) {
  size_t size = 0;
  while (size < smaller(names.size, WINDOW_SIZE) && names.data[size] && names.data[size] != '\n')
    size++;
  return text_slice(names, 0, size - (size > 0 && names.data[size - 1] == '/'));
}

static bool read_header(ArReader *reader, ArMember *member, Error *error) {
  Text header;
  if (!window_read(&reader->window, reader->position, HEADER_SIZE, &header, error))
    return false;
  if (!text_is(text_from(header, SIZE_END), "`\n") ||
      !text_to_unsigned(text_trim(text_slice(header, SIZE_FIELD, SIZE_END)), &member->size))
    return damaged(reader, error);
  memcpy(reader->short_name, header.data, NAME_END);
  member->name = text_trim((Text){reader->short_name, NAME_END});
  member->bytes =
      source_slice(&reader->window.source, reader->position + HEADER_SIZE, member->size);
  return true;
}

// Symbols, long names, and in Microsoft's form others such as "/<ECSYMBOLS>/".
static bool is_table(Text name) {
  return text_is_among(name, (const char *const[]){"/", "//", "/SYM64/", NULL}) ||
         text_starts_with(name, TEXT("/<")) || text_starts_with(name, TEXT("__.SYMDEF"));
}

// BSD puts a long name before the member's bytes, and the others put it in the table "//".
static bool resolve_name(ArReader *reader, ArMember *member, Error *error) {
  Text digits = member->name;
  uint64_t number = 0;
  if (text_is(member->name, "//") && !reader->long_names.size)
    return source_map(&member->bytes, &reader->arena, &reader->long_names, error);
  if (is_table(member->name))
    return true;
  if (text_consume(&digits, TEXT("#1/"))) {
    if (!text_to_unsigned(digits, &number) || number > member->bytes.extent.size)
      return damaged(reader, error);
    if (!window_read(&reader->window, reader->position + HEADER_SIZE, number, &member->name, error))
      return false;
    member->bytes = source_slice(&member->bytes, number, member->size);
    member->size -= number;
  } else if (text_consume(&digits, TEXT("/"))) {
    member->name =
        text_to_unsigned(digits, &number) ? text_from(reader->long_names, number) : TEXT("");
  }
  member->name = first_name(member->name);
  return member->name.size > 0 || damaged(reader, error);
}

bool ar_visit(const Source *archive, ArVisitor *visit, void *context, Error *error) {
  SCOPED(ar_reader_free) ArReader reader = {.position = MAGIC_SIZE};
  window_open(&reader.window, archive);
  while (reader.position < archive->extent.size) {
    ArMember member;
    if (!read_header(&reader, &member, error))
      return false;
    uint64_t end = reader.position + HEADER_SIZE + member.size;
    if (!resolve_name(&reader, &member, error) ||
        (!is_table(member.name) && !visit(context, member.name, &member.bytes, member.size, error)))
      return false;
    reader.position = end + end % 2;
    if (end > archive->extent.size)
      return damaged(&reader, error);
  }
  return true;
}
