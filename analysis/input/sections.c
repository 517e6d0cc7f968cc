// Lists the machine code of an object, and the bitcode and the remarks in its sections.
#include "analysis/input/contents.h"
#include "analysis/input/object.h"
#include "analysis/input/offload.h"
#include "analysis/input/pairing.h"
#include "analysis/input/refusal.h"
#include "analysis/read/remark_container.h"

#include <limits.h>

static bool note_pointer(Walk *walk, const Place *place, const Source *section,
                         const RemarkMeta *meta, bool is_loose, Error *error) {
  if (meta->external_path.size >= PATH_MAX)
    return FAIL(error, ERROR_BAD_REMARKS, "its __remarks section names a path of over %d bytes",
                PATH_MAX - 1);
  RemarkPointer pointer = {.object = place->name,
                           .object_size = place->size,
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
  if (content == CONTENT_WASM ||
      (!walk_wants(walk, KIND_OBJECT) && !walk_consults(walk, place, KIND_OBJECT)))
    return true;
  return window_read(window, 0, WINDOW_SIZE, &header, error) &&
         ((content == CONTENT_MACH_O && number_at(header, FILE_TYPE, 4, false) == DEBUG_SYMBOLS) ||
          walk_add_whole(walk, place, KIND_OBJECT, &window->source, error));
}

// The reader of machine code has better words for damage, so that is left to it where it can be.
static bool find_sections(const Walk *walk, const Place *place, Window *window, Content content,
                          ObjectSections *sections, Error *error) {
  bool are_needed = walk_wants(walk, KIND_BITCODE) ||
                    (content == CONTENT_MACH_O && walk_wants(walk, KIND_BITSTREAM_REMARKS));
  if (!are_needed && walk_wants(walk, KIND_OBJECT))
    return object_find_sections(window, content, sections, error) ||
           error->code == ERROR_BAD_BITCODE;
  // Bitcode that is not wanted matters only to the advice, which a found file does not get.
  return (!are_needed && place->role == ROLE_FOUND) ||
         object_find_sections(window, content, sections, error);
}

static bool list_device_code(Walk *walk, const Place *place, const ObjectSections *sections,
                             Error *error) {
  if (!offload_is_wanted(walk))
    return true;
  for (size_t i = 0; i < sections->offload.count; i++) {
    const OffloadSection *section = &sections->offload.items[i];
    if (!(section->target
              ? list_offload_image(walk, place, text_of(section->target), &section->bytes, error)
              : list_offload(walk, place, &section->bytes, error)))
      return false;
  }
  return !sections->has_fatbin ||
         walk_warn(walk, error, "%.*s also has device code in NVIDIA's fatbin, which is not read",
                   TEXT_ARGS(text_of(place->name)));
}

bool list_object(Walk *walk, const Place *place, Window *window, Content content, Error *error) {
  SCOPED(object_sections_free) ObjectSections sections = {0};
  size_t first = walk->listing->units.count;
  if (!find_sections(walk, place, window, content, &sections, error) ||
      !list_machine_code(walk, place, window, content, error) ||
      !list_device_code(walk, place, &sections, error))
    return false;
  bool has_bitcode = sections.bitcode.extent.size > 0;
  if (has_bitcode && walk_wants(walk, KIND_BITCODE)) {
    window_open(window, &sections.bitcode);
    if (!list_modules(walk, place, window, NULL, error))
      return false;
  }
  RemarkMeta meta = {0};
  if (sections.remarks.extent.size > 0 && walk_wants(walk, KIND_BITSTREAM_REMARKS) &&
      !list_remark_section(walk, place, &sections.remarks, &sections.arena, &meta, error))
    return false;
  bool is_input = walk->listing->units.count > first;
  if (!meta.has_container || meta.type != CONTAINER_POINTER)
    return is_input ||
           refuse_file(walk, place,
                       has_bitcode && place->role != ROLE_FOUND ? CONTENT_BITCODE : content, error);
  bool is_loose = !is_input && place->role == ROLE_LOOSE;
  return note_pointer(walk, place, &sections.remarks, &meta, is_loose, error) &&
         (is_input || is_loose || refuse_file(walk, place, CONTENT_REMARK_OBJECT, error));
}
