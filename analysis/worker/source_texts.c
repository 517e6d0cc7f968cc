#include "analysis/worker/source_texts.h"

#include "analysis/base/file.h"
#include "analysis/input/loading.h"

#include <xxhash.h>

// Clang ends a line at a lone carriage return too, and rustc does not.
static uint64_t normalize(Text bytes, bool is_rust, Buffer *out) {
  uint64_t line_ends = 0;
  for (Text rest = text_without_bom(bytes); rest.size;) {
    if (text_consume(&rest, TEXT("\r\n")) || text_consume(&rest, TEXT("\n")) ||
        (!is_rust && text_consume(&rest, TEXT("\r")))) {
      buffer_append_byte(out, '\n');
      line_ends++;
      continue;
    }
    size_t size = rest.data[0] == '\r' ? 0 : text_character_size(rest);
    buffer_append(out, size ? text_slice(rest, 0, size) : TEXT("\xEF\xBF\xBD"));
    rest = text_from(rest, larger(size, 1));
  }
  return line_ends + (out->size > 0 && out->data[out->size - 1] != '\n');
}

bool source_text_store(const Candidate *file, uint64_t line, int bundle, uint64_t *end,
                       SourceText *text, Error *error) {
  if (text->is_stored || (text->state && (text->lines == 0 || line > text->lines)))
    return true;
  if (file->unit->failure || file->unit->stream.size > SOURCE_SIZE_LIMIT) {
    text->state = file->unit->failure ? "unreadable" : "too_large";
    return true;
  }
  SCOPED(arena_free) Arena scratch = {0};
  Text bytes;
  if (!extent_load(&file->unit->stream, &scratch, &bytes, error))
    return FAIL_WITHIN(error, "%.*s", TEXT_ARGS(file->path));
  if (text_contains(bytes, TEXT("\0"))) {
    text->state = "not_text";
    return true;
  }
  SCOPED(buffer_free) Buffer out = {0};
  text->state = "found";
  text->lines = normalize(bytes, text_ends_with(file->path, TEXT(".rs")), &out);
  if (!buffer_check(&out, error))
    return false;
  if (line > text->lines)
    return true;
  text->path = file->path;
  text->offset = *end;
  text->size = out.size;
  text->check = XXH3_64bits(out.data, out.size);
  text->is_stored = true;
  *end += out.size;
  return file_write_at(bundle, text->offset, buffer_text(&out), error);
}
