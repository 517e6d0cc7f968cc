// Lists the machine code of an object, and the bitcode and the remarks in its sections.
#include "analysis/input/contents.h"
#include "analysis/input/object.h"
#include "analysis/input/pairing.h"
#include "analysis/read/remark_container.h"

#include <limits.h>

static bool note_pointer(Walk *walk, const Place *place, const Source *section,
                         const RemarkMeta *meta, bool is_loose, Error *error) {
  if (meta->external_path.size >= PATH_MAX)
    return FAIL(error, ERROR_BAD_REMARKS, "its __remarks section names a path of over %d bytes",
                PATH_MAX - 1);
  RemarkPointer pointer = {.object = place->name,
                           .section = section->extent,
                           .path = meta->external_path,
                           .has_strings = meta->strings.size > 0,
                           .is_loose = is_loose};
  return (!pointer.has_strings || digest_parts(&meta->strings, 1, &pointer.strings, error)) &&
         pairing_note(walk, pointer, error);
}

// Leaves a pointer to a remark file in `meta`, and lists remarks that are in the section itself.
static bool list_remark_section(Walk *walk, const Place *place, const Source *section, Arena *arena,
                                RemarkMeta *meta, Error *error) {
  Text bytes;
  if (!source_map(section, arena, &bytes, error))
    return false;
  Content content = content_of(text_slice(bytes, 0, CONTENT_HEAD_SIZE));
  if (content == CONTENT_YAML_REMARKS && walk_wants(walk, KIND_YAML_REMARKS))
    return list_remark_pieces(walk, place, section, error);
  if (content != CONTENT_BITSTREAM_REMARKS)
    return true;
  SCOPED(bitstream_free) Bitstream cursor = {0};
  if (!remark_container_open(&cursor, bytes, meta, error))
    return FAIL_WITHIN(error, "in its __remarks section");
  return meta->type == CONTAINER_POINTER ||
         walk_add_whole(walk, place, KIND_BITSTREAM_REMARKS, section, error);
}

// A dSYM has a program's symbols and sections, but none of its code.
static bool list_machine_code(Walk *walk, const Place *place, Window *window, Content content,
                              Error *error) {
  enum { FILE_TYPE = 12, DEBUG_SYMBOLS = 10 };
  Text header;
  if (!walk_wants(walk, KIND_OBJECT) && !walk_consults(walk, place, KIND_OBJECT))
    return true;
  return window_read(window, 0, WINDOW_SIZE, &header, error) &&
         ((content == CONTENT_MACH_O && number_at(header, FILE_TYPE, 4, false) == DEBUG_SYMBOLS) ||
          walk_add_whole(walk, place, KIND_OBJECT, &window->source, error));
}

bool list_object(Walk *walk, const Place *place, Window *window, Content content, Error *error) {
  bool wants_bitcode = walk_wants(walk, KIND_BITCODE);
  bool wants_remarks = content == CONTENT_MACH_O && walk_wants(walk, KIND_BITSTREAM_REMARKS);
  Source bitcode = {0};
  Source remarks = {0};
  // Bitcode that is not wanted matters only to the advice, which a found file does not get.
  if (((wants_bitcode || (place->role != ROLE_FOUND && !walk_wants(walk, KIND_OBJECT))) &&
       !object_find_bitcode(window, content, &bitcode, error)) ||
      (wants_remarks && !object_find_remarks(window, content, &remarks, error)))
    return false;
  size_t first = walk->listing->units.count;
  if (!list_machine_code(walk, place, window, content, error))
    return false;
  if (wants_bitcode && bitcode.extent.size > 0) {
    window_open(window, &bitcode);
    if (!list_modules(walk, place, window, error))
      return false;
  }
  SCOPED(arena_free) Arena scratch = {0};
  RemarkMeta meta = {0};
  if (remarks.extent.size > 0 &&
      !list_remark_section(walk, place, &remarks, &scratch, &meta, error))
    return false;
  bool is_input = walk->listing->units.count > first;
  if (!meta.has_container || meta.type != CONTAINER_POINTER)
    return is_input ||
           walk_refuse(walk, place, bitcode.extent.size ? CONTENT_BITCODE : content, error);
  bool is_loose = !is_input && place->role == ROLE_LOOSE;
  return note_pointer(walk, place, &remarks, &meta, is_loose, error) &&
         (is_input || is_loose || walk_refuse(walk, place, CONTENT_REMARK_OBJECT, error));
}
