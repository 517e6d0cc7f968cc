#include "analysis/input/contents.h"

#include "analysis/input/number_files.h"
#include "analysis/input/offload.h"
#include "analysis/input/refusal.h"
#include "analysis/read/language.h"

bool window_content(Window *window, Content *content, Error *error) {
  Text head;
  if (!window_read(window, 0, WINDOW_SIZE, &head, error))
    return false;
  *content = content_of(head);
  if (*content != CONTENT_COMMENTS || head.size == window->source.extent.size)
    return true;
  SCOPED(arena_free) Arena scratch = {0};
  Source longer = source_slice(&window->source, 0, CONTENT_HEAD_SIZE);
  if (!source_map(&longer, &scratch, &head, error))
    return false;
  *content = content_of(head);
  return true;
}

// The architectures share the file's name, so their modules are numbered like any others.
static bool list_universal(Walk *walk, const Place *place, Window *window, Error *error) {
  enum { HEADER = 8, ENTRY = 20 };
  Text table;
  if (!window_read(window, 0, WINDOW_SIZE, &table, error))
    return false;
  Place inner = *place;
  inner.depth++;
  for (size_t i = 0; i < number_at(table, 4, 4, true); i++) {
    uint64_t offset = number_at(table, HEADER + i * ENTRY + 8, 4, true);
    uint64_t size = number_at(table, HEADER + i * ENTRY + 12, 4, true);
    Source slice = source_slice(&window->source, offset, size);
    if (offset == 0 || slice.extent.size < size)
      return FAIL(error, ERROR_BAD_ARCHIVE,
                  "the universal file is damaged or cut: its entry at byte %zu points outside it",
                  HEADER + i * ENTRY);
    if (!list_file(walk, &inner, &slice, error))
      return false;
  }
  return true;
}

static bool list_container(Walk *walk, const Place *place, Window *window, Content content,
                           Error *error) {
  if (content == CONTENT_OFFLOAD)
    return offload_is_wanted(walk) ? list_offload(walk, place, &window->source, error)
                                   : refuse_file(walk, place, content, error);
  if (content == CONTENT_PARQUET)
    return walk_wants(walk, KIND_BITCODE) ? list_parquet(walk, place, &window->source, error)
                                          : refuse_file(walk, place, content, error);
  if (!walk_check_nesting(walk, place, error))
    return false;
  return content == CONTENT_UNIVERSAL ? list_universal(walk, place, window, error)
                                      : list_archive(walk, place, &window->source, content, error);
}

// A corpus description says which modules there are, so its own are not searched for others.
static bool list_bitcode(Walk *walk, const Place *place, Window *window, Error *error) {
  bool embeds_offload = false;
  bool may_embed = place->role != ROLE_LISTED && walk_wants(walk, KIND_TEXT_IR);
  return list_modules(walk, place, window, may_embed ? &embeds_offload : NULL, error) &&
         (!embeds_offload || list_embedded_offload(walk, place, &window->source, error));
}

static bool list_content(Walk *walk, const Place *place, Window *window, Content content,
                         Error *error) {
  if (content_is_container(content))
    return list_container(walk, place, window, content, error);
  if (walk_wants_source(walk, place->name))
    return walk_add_source(walk, place, &window->source, error);
  if (content_is_object(content))
    return list_object(walk, place, window, content, error);
  // A listed module that is unrecognizable is a damaged one, and the readers say how.
  if (place->role == ROLE_LISTED && (content == CONTENT_UNKNOWN || content == CONTENT_COMMENTS ||
                                     content == CONTENT_EMPTY || content == CONTENT_SITE_COUNTS))
    content = CONTENT_BITCODE;
  InputKind kind = content_kind(content);
  if (kind != KIND_COUNT && !walk_wants(walk, kind) && walk_consults(walk, place, kind))
    return walk_add_whole(walk, place, kind, &window->source, error);
  if (kind == KIND_COUNT || !walk_wants(walk, kind) || breaks_promise(walk, place, content))
    return refuse_file(walk, place, content, error);
  if (kind == KIND_BITCODE || kind == KIND_THINLTO_INDEX)
    return list_bitcode(walk, place, window, error);
  if (kind == KIND_YAML_REMARKS)
    return list_remark_pieces(walk, place, &window->source, error);
  if (kind == KIND_SITE_COUNTS)
    return list_number_file(walk, place, &window->source, error);
  return walk_add_whole(walk, place, kind, &window->source, error);
}

// A module whose language cannot be read stays in, so that its damage is reported.
static bool filter_language(const Walk *walk, Source source, Unit *unit, Error *error) {
  if (unit->failure || unit->skip_reason || !(KIND_BIT(unit->kind) & READS_IR))
    return true;
  Text language = unit->provenance->facts[PROVENANCE_LANGUAGE];
  if (language.size == 0) {
    SCOPED(arena_free) Arena scratch = {0};
    Input module = {.kind = unit->kind, .begin = unit->begin, .end = unit->end};
    if (source.memory)
      source.memory += unit->stream.offset - source.extent.offset;
    // A module that was embedded in another has been copied to the spool.
    if (strcmp(unit->stream.path, walk->request->spool_path) == 0)
      source.file = walk->spool;
    source.extent = unit->stream;
    ModuleIdentity identity;
    Error damage;
    if (!source_map(&source, &scratch, &module.stream, error))
      return false;
    if (!module_identify(&module, &scratch, &identity, &damage))
      return true;
    language = language_of_identity(&identity);
  }
  if (!text_equal_in_any_case(language, walk->language))
    unit->skip_reason = OTHER_LANGUAGE;
  return true;
}

static bool list_filtered(Walk *walk, const Place *place, const Source *source, Error *error) {
  Window window;
  window_open(&window, source);
  Content content;
  size_t first = walk->listing->units.count;
  if (!window_content(&window, &content, error) ||
      !list_content(walk, place, &window, content, error))
    return false;
  // The members of a container have each been through here.
  if (walk->language.size == 0 || content_is_container(content))
    return true;
  for (size_t i = first; i < walk->listing->units.count; i++)
    if (!filter_language(walk, *source, &walk->listing->units.items[i], error))
      return false;
  return true;
}

bool list_file(Walk *walk, const Place *place, const Source *source, Error *error) {
  walk_progress(walk, place->name);
  Place sized = *place;
  sized.size = source->extent.size;
  return list_filtered(walk, &sized, source, error) || walk_fail(walk, &sized, error);
}
