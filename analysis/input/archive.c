// Lists the members of an archive, following the corpus descriptions among them.
#include "analysis/input/contents.h"
#include "analysis/input/description.h"
#include "analysis/input/refusal.h"
#include "analysis/input/unpacking.h"

typedef struct {
  const Unpacked *unpacked;
  const char *path;
} ArchiveFolder;

static bool open_member(const void *context, const char *path, Arena *arena, Source *source,
                        Error *error) {
  const ArchiveFolder *folder = context;
  const char *whole = path_join(arena, folder->path, text_of(path), error);
  if (!whole)
    return false;
  const Member *member = unpacked_find(folder->unpacked, whole);
  if (!member)
    return FAIL(error, ERROR_MISSING_INPUT, "the archive has no such file");
  if (member->failure)
    return error_check(member->failure, error);
  // What was not kept reads as an empty file, which no analysis takes for a module.
  *source = member->kept ? member->source : (Source){-1, .extent = {.path = ""}};
  return true;
}

static bool is_description(const Member *member) {
  return text_is(text_basename(text_of(member->path)), DESCRIPTION_NAME);
}

// Finds the outermost of the described folders that holds the path.
static bool find_described(const Interner *described, Text path, Text *folder) {
  bool found = false;
  while (described->keys.count > 0 && path.size > 0) {
    path = text_dirname(path);
    size_t number = 0;
    if (interner_find(described, path, &number)) {
      *folder = described->keys.items[number];
      found = true;
    }
  }
  return found;
}

static bool list_member(Walk *walk, const Place *place, const Member *member, Error *error) {
  Place sized = *place;
  sized.size = member->size;
  if (member->failure) {
    *error = *member->failure;
    return walk_fail(walk, &sized, error);
  }
  return member->kept ? list_file(walk, place, &member->source, error)
                      : refuse_file(walk, &sized, member->content, error);
}

static bool list_members(Walk *walk, const Place *archive, const Unpacked *unpacked,
                         const Interner *described, Error *error) {
  const char *prefix = archive->is_project ? "" : archive->name;
  for (size_t i = 0; i < unpacked->members.count; i++) {
    const Member *member = &unpacked->members.items[i];
    Text path = text_of(member->path);
    Text folder = TEXT("");
    SCOPED(arena_free) Arena scratch = {0};
    if (!find_described(described, path, &folder)) {
      Place place = {.name = path_join(&scratch, prefix, path, error), .depth = archive->depth + 1};
      if (!place.name || !list_member(walk, &place, member, error))
        return false;
    } else if (is_description(member) && text_equal(folder, text_dirname(path)) &&
               member == unpacked_find(unpacked, member->path)) {
      Folder listed = {.name = path_join(&scratch, prefix, folder, error),
                       .depth = archive->depth + 1,
                       .open = open_member,
                       .context = &(ArchiveFolder){unpacked, folder.data}};
      if (!listed.name || !list_described(walk, &listed, error))
        return false;
    }
  }
  return true;
}

bool list_archive(Walk *walk, const Place *place, const Source *source, Content content,
                  Error *error) {
  SCOPED(unpacked_free) Unpacked unpacked = {0};
  if (!unpack(walk, place, source, content, &unpacked, error))
    return false;
  if (unpacked.is_one_file && unpacked.members.count == 1) {
    Place inner = *place;
    inner.depth++;
    return error_check(&unpacked.damage, error) &&
           list_member(walk, &inner, &unpacked.members.items[0], error);
  }
  if (unpacked.members.count == 0 && unpacked.damage.code == ERROR_NONE)
    return walk_skip(walk, place, CONTENT_FOREIGN_ARCHIVE, "the archive has no files", error);
  SCOPED(interner_free) Interner described = {0};
  for (size_t i = 0, number = 0; i < unpacked.members.count; i++) {
    const Member *member = &unpacked.members.items[i];
    if (is_description(member) &&
        !interner_add(&described, text_dirname(text_of(member->path)), &number, error))
      return false;
  }
  return list_members(walk, place, &unpacked, &described, error) &&
         error_check(&unpacked.damage, error);
}
