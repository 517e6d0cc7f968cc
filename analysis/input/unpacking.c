#include "analysis/input/unpacking.h"

#include "analysis/input/ar.h"
#include "analysis/input/decoder.h"
#include "analysis/input/description.h"
#include "analysis/input/object.h"
#include "analysis/input/offload.h"
#include "analysis/input/spool.h"

#include <archive_entry.h>
#include <inttypes.h>

typedef struct {
  Walk *walk;
  const Place *place;
  const Source *source;
  Unpacked *unpacked;
  Decoder decoder;       // Not for ar.
  uint64_t member_bytes; // The sizes of the members so far.
  uint64_t charged;      // What this archive has added to the walk's unpacked bytes.
} Unpacker;

static void unpacker_free(Unpacker *unpacker) {
  decoder_free(&unpacker->decoder);
}

void unpacked_free(Unpacked *unpacked) {
  array_free(&unpacked->members);
  array_free(&unpacked->latest);
  interner_free(&unpacked->paths);
  arena_free(&unpacked->arena);
}

const Member *unpacked_find(const Unpacked *unpacked, const char *path) {
  size_t number = 0;
  return interner_find(&unpacked->paths, text_of(path), &number)
             ? &unpacked->members.items[unpacked->latest.items[number]]
             : NULL;
}

static bool add_member(Unpacked *unpacked, const Member *member, Error *error) {
  size_t number = 0;
  if (!interner_add(&unpacked->paths, text_of(member->path), &number, error) ||
      (number == unpacked->latest.count && !ARRAY_PUSH(&unpacked->latest, 0, error)))
    return false;
  unpacked->latest.items[number] = unpacked->members.count;
  return ARRAY_PUSH(&unpacked->members, *member, error);
}

// Headers count too where they are compressed, because unpacking them is also work.
static bool charge_bytes(Unpacker *unpacker, uint64_t size, Error *error) {
  unpacker->member_bytes += size;
  uint64_t decoded = unpacker->decoder.decompressor ? decoder_position(&unpacker->decoder) : 0;
  uint64_t before = unpacker->charged;
  unpacker->charged = larger(unpacker->member_bytes, decoded);
  return walk_charge(unpacker->walk, 0, unpacker->charged - before, error);
}

// A description may come last in the archive, so all that one could ask for is kept.
static bool may_be_described(const Walk *walk, const char *path) {
  Text name = text_basename(text_of(path));
  return text_is(name, DESCRIPTION_NAME) ||
         (text_ends_with(name, TEXT(".bc")) && walk_wants(walk, KIND_BITCODE)) ||
         (walk->wants_provenance && (text_ends_with(name, TEXT(".cmd")) ||
                                     text_is(name, MANIFEST_NAME) || text_is(name, LICENSES_NAME)));
}

static bool takes(const Walk *walk, InputKind kind) {
  return (walk->request->wanted | walk->request->consulted) & KIND_BIT(kind);
}

static bool may_be_wanted(const Walk *walk, Content content) {
  InputKind kind = content_is_object(content) ? KIND_BITCODE : content_kind(content);
  return (content == CONTENT_OFFLOAD ? offload_is_wanted(walk) : content_is_container(content)) ||
         (content == CONTENT_MACH_O && walk_wants(walk, KIND_BITSTREAM_REMARKS)) ||
         (content_is_object(content) && takes(walk, KIND_OBJECT)) ||
         (kind != KIND_COUNT && takes(walk, kind));
}

// An object must be on disk before its sections can be read. Damage is left for the lister.
static bool lacks_sections(const Walk *walk, const Member *member) {
  Window window;
  window_open(&window, &member->source);
  SCOPED(object_sections_free) ObjectSections sections = {0};
  Error damage;
  return object_find_sections(&window, member->content, &sections, &damage) &&
         sections.bitcode.extent.size == 0 && sections.offload.count == 0 && !sections.has_fatbin &&
         (sections.remarks.extent.size == 0 || !walk_wants(walk, KIND_BITSTREAM_REMARKS));
}

// `stated` is the size that the header gave, which has been charged.
static bool spool_member(Unpacker *unpacker, uint64_t stated, Member *member, Error *error) {
  Walk *walk = unpacker->walk;
  Text chunk;
  if (!decoder_read(&unpacker->decoder, &chunk, error))
    return false;
  member->content = content_of(chunk);
  if (!may_be_wanted(walk, member->content) && !may_be_described(walk, member->path) &&
      !walk_wants_source(walk, member->path))
    return true;
  uint64_t size = 0;
  do {
    uint64_t unstated = larger(size + chunk.size, stated) - larger(size, stated);
    if (!charge_bytes(unpacker, unstated, error) || !spool_write(walk, size, chunk, error))
      return false;
    size += chunk.size;
    if (!decoder_read(&unpacker->decoder, &chunk, error))
      return false;
  } while (chunk.size > 0);
  member->source = spool_pending(walk, size);
  member->size = size;
  member->kept = !content_is_object(member->content) || takes(walk, KIND_OBJECT) ||
                 !lacks_sections(walk, member);
  spool_keep(walk, member->kept ? size : 0);
  return true;
}

static bool keep_in_place(Member *member, const Source *archive, Error *error) {
  member->kept = true;
  return member->source.extent.size == member->size ||
         FAIL(error, ERROR_BAD_ARCHIVE, "the archive is cut: it ends inside %s, at byte %" PRIu64,
              member->path, archive->extent.size);
}

static bool locate_member(Unpacker *unpacker, struct archive_entry *entry, uint64_t size,
                          Member *member, Error *error) {
  Decoder *decoder = &unpacker->decoder;
  const char *link = archive_entry_hardlink(entry);
  if (link && size == 0) {
    const char *path = path_tidy(&unpacker->unpacked->arena, text_of(link), error);
    if (!path)
      return false;
    const Member *target = unpacked_find(unpacker->unpacked, path);
    if (!target)
      return FAIL(error, ERROR_BAD_ARCHIVE, "it is a link to %s, which the archive lacks", link);
    path = member->path;
    *member = *target;
    member->path = path;
    return true;
  }
  if (!decoder_is_verbatim(decoder, entry))
    return spool_member(unpacker, size, member, error);
  member->source = source_slice(&decoder->source, decoder_position(decoder), size);
  return keep_in_place(member, &decoder->source, error);
}

static bool add_ar_member(void *context, Text name, const Source *bytes, uint64_t size,
                          Error *error) {
  Unpacker *unpacker = context;
  Member member = {
      .path = path_tidy(&unpacker->unpacked->arena, name, error), .source = *bytes, .size = size};
  walk_progress(unpacker->walk, unpacker->place->name);
  return member.path && walk_charge(unpacker->walk, 1, 0, error) &&
         charge_bytes(unpacker, size, error) && keep_in_place(&member, unpacker->source, error) &&
         add_member(unpacker->unpacked, &member, error);
}

static bool unpack_entry(Unpacker *unpacker, struct archive_entry *entry, Error *error) {
  Unpacked *unpacked = unpacker->unpacked;
  unpacked->is_one_file = decoder_format(&unpacker->decoder) == ARCHIVE_FORMAT_RAW;
  uint64_t size = archive_entry_size(entry) > 0 ? (uint64_t)archive_entry_size(entry) : 0;
  if (!walk_charge(unpacker->walk, 1, 0, error) || !charge_bytes(unpacker, size, error))
    return false;
  const char *path = unpacked->is_one_file ? unpacker->place->name : archive_entry_pathname(entry);
  if (!path)
    path = "(unreadable name)";
  if (archive_entry_filetype(entry) == AE_IFDIR)
    return true;
  Member member = {.path = path_tidy(&unpacked->arena, text_of(path), error),
                   .content = archive_entry_filetype(entry) == AE_IFLNK ? CONTENT_SYMLINK
                                                                        : CONTENT_UNKNOWN,
                   .size = size};
  if (!member.path)
    return false;
  bool has_bytes = archive_entry_filetype(entry) == AE_IFREG || archive_entry_hardlink(entry);
  if (has_bytes && !locate_member(unpacker, entry, size, &member, error)) {
    // Damage that loses our place in the archive is the archive's; any other is the member's own.
    bool is_local = decoder_format(&unpacker->decoder) == ARCHIVE_FORMAT_ZIP
                        ? !unpacker->decoder.is_lost
                        : archive_entry_hardlink(entry) != NULL;
    if (error->code != ERROR_BAD_ARCHIVE || !is_local)
      return false;
    Error *cause = ARENA_NEW(&unpacked->arena, Error, 1, error);
    if (!cause)
      return false;
    *cause = *error;
    member.failure = cause;
  }
  return add_member(unpacked, &member, error);
}

static bool drain(Unpacker *unpacker, Error *error) {
  Text chunk;
  do {
    if (!decoder_drain(&unpacker->decoder, &chunk, error) ||
        (unpacker->decoder.decompressor && !charge_bytes(unpacker, chunk.size, error)))
      return false;
  } while (chunk.size > 0);
  return true;
}

static bool finish(Unpacker *unpacker, Error *error) {
  Decoder *decoder = &unpacker->decoder;
  // libarchive gives no entry for an empty file that was compressed.
  if (decoder_format(decoder) == ARCHIVE_FORMAT_EMPTY) {
    unpacker->unpacked->is_one_file = true;
    Member empty = {.path = "", .kept = true, .source = source_slice(&decoder->source, 0, 0)};
    return add_member(unpacker->unpacked, &empty, error);
  }
  return drain(unpacker, error) && decoder_check_rest(decoder, error);
}

static bool unpack_entries(Unpacker *unpacker, Error *error) {
  for (struct archive_entry *entry; decoder_next(&unpacker->decoder, &entry, error);) {
    if (!entry)
      return finish(unpacker, error);
    if (!unpack_entry(unpacker, entry, error))
      return false;
  }
  return false;
}

// A checksum covers many members, so when it fails any of them may be wrong. Damage that the tar
// has shown may have the same cause, which only the rest of the data can tell.
static bool distrust_if_corrupt(Unpacker *unpacker, Error *error) {
  Unpacked *unpacked = unpacker->unpacked;
  const Decompressor *decompressor = unpacker->decoder.decompressor;
  if (!decompressor || drain(unpacker, error))
    return true;
  if (error->code != ERROR_BAD_ARCHIVE || !decompressor_is_corrupt(decompressor))
    return error->code == ERROR_BAD_ARCHIVE;
  unpacked->damage = *error;
  Error *doubt = ARENA_NEW(&unpacked->arena, Error, 1, error);
  if (!doubt)
    return false;
  error_set(doubt, ERROR_BAD_ARCHIVE, "its bytes may be wrong, since %s", unpacked->damage.message);
  for (size_t i = 0; i < unpacked->members.count; i++)
    if (unpacked->members.items[i].kept)
      unpacked->members.items[i].failure = doubt;
  return true;
}

bool unpack(Walk *walk, const Place *place, const Source *source, Content content,
            Unpacked *unpacked, Error *error) {
  SCOPED(unpacker_free) Unpacker unpacker = {walk, place, source, .unpacked = unpacked};
  if (content == CONTENT_AR
          ? ar_visit(source, add_ar_member, &unpacker, error)
          : decoder_open(&unpacker.decoder, walk, place->name, source, content, error) &&
                unpack_entries(&unpacker, error))
    return true;
  unpacked->damage = *error;
  return error->code == ERROR_BAD_ARCHIVE && distrust_if_corrupt(&unpacker, error);
}

bool holds_archive(Walk *walk, const Source *source, bool *is_archive, Error *error) {
  SCOPED(decoder_free) Decoder decoder = {0};
  struct archive_entry *entry = NULL;
  Text head;
  if (!decoder_open(&decoder, walk, source->extent.path, source, CONTENT_COMPRESSED, error) ||
      !decoder_next(&decoder, &entry, error))
    return false;
  *is_archive = decoder_format(&decoder) == ARCHIVE_FORMAT_TAR;
  if (*is_archive || !entry)
    return true;
  if (!decoder_read(&decoder, &head, error))
    return false;
  *is_archive = content_is_archive(content_of(head));
  return true;
}
