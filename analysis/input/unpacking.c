#include "analysis/input/unpacking.h"

#include "analysis/base/file.h"
#include "analysis/input/decoder.h"
#include "analysis/input/description.h"
#include "analysis/input/object.h"

#include <archive_entry.h>
#include <fcntl.h>
#include <inttypes.h>

enum { MOST_SPARE_ROOM = 64 * MIB };

typedef struct {
  Walk *walk;
  const Place *place;
  Unpacked *unpacked;
  Decoder decoder;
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
  Walk *walk = unpacker->walk;
  if (walk->request->corpus_dir)
    return true;
  unpacker->member_bytes += size;
  uint64_t decoded = unpacker->decoder.is_compressed ? decoder_position(&unpacker->decoder) : 0;
  uint64_t total = larger(unpacker->member_bytes, decoded);
  walk->unpacked_bytes += total - unpacker->charged;
  unpacker->charged = total;
  return walk->unpacked_bytes <= walk->request->max_unpacked_bytes ||
         FAIL(error, ERROR_UNPACK_LIMIT,
              "the upload unpacks to more than the limit of %" PRIu64 " bytes (max-unpacked)",
              walk->request->max_unpacked_bytes);
}

static bool charge_member(Walk *walk, Error *error) {
  return walk->request->corpus_dir || ++walk->members <= walk->request->max_members ||
         FAIL(error, ERROR_UNPACK_LIMIT,
              "the upload has more members than the limit of %" PRIu64 " (max-members)",
              walk->request->max_members);
}

// A description may come last in the archive, so all that one could ask for is kept.
static bool may_be_described(const Walk *walk, const char *path) {
  Text name = text_basename(text_of(path));
  return text_is(name, DESCRIPTION_NAME) ||
         (text_ends_with(name, TEXT(".bc")) && walk_wants(walk, KIND_BITCODE)) ||
         (text_ends_with(name, TEXT(".cmd")) && walk->language != LANGUAGE_UNKNOWN);
}

static bool takes(const Walk *walk, InputKind kind) {
  return (walk->request->wanted | walk->request->consulted) & KIND_BIT(kind);
}

static bool may_be_wanted(const Walk *walk, Content content) {
  InputKind kind = content_is_object(content) ? KIND_BITCODE : content_kind(content);
  return content_is_container(content) ||
         (content == CONTENT_MACH_O && walk_wants(walk, KIND_BITSTREAM_REMARKS)) ||
         (content_is_object(content) && takes(walk, KIND_OBJECT)) ||
         (kind != KIND_COUNT && takes(walk, kind));
}

// An object must be on disk before its sections can be read. Damage is left for the lister.
static bool lacks_sections(const Walk *walk, const Member *member) {
  Window window;
  window_open(&window, &member->source);
  Source bitcode;
  Source remarks = {0};
  Error damage;
  return object_find_bitcode(&window, member->content, &bitcode, &damage) &&
         (!walk_wants(walk, KIND_BITSTREAM_REMARKS) ||
          object_find_remarks(&window, member->content, &remarks, &damage)) &&
         bitcode.extent.size == 0 && remarks.extent.size == 0;
}

static bool open_spool(Walk *walk, Error *error) {
  if (walk->spool < 0)
    walk->spool = open(walk->request->spool_path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  return walk->spool >= 0 || FAIL_SYSTEM(error, "cannot make the file for unpacked members");
}

// Besides --min-free-disk, it spares as much again as it has unpacked, up to a limit. That room is
// for the jobs that come meanwhile, and for workers that write between this check and the next.
static bool write_to_spool(Walk *walk, uint64_t offset, Text chunk, Error *error) {
  if (offset + chunk.size > walk->spool_room) {
    uint64_t available = 0;
    uint64_t least = walk->request->min_free_disk + CONTENT_HEAD_SIZE;
    if (!path_free_space(walk->request->spool_path, &available, error))
      return false;
    // If the disk is too full even without this input, the job waits. Otherwise it fails.
    if (available < least + smaller(offset, MOST_SPARE_ROOM))
      return FAIL(error, available + offset < least ? ERROR_DISK_FULL : ERROR_UNPACK_LIMIT,
                  "the disk has no room to unpack more than %" PRIu64
                  " bytes of the input, and must keep %" PRIu64 " free (min-free-disk)",
                  offset, walk->request->min_free_disk);
    walk->spool_room = offset + CONTENT_HEAD_SIZE;
  }
  return file_write_at(walk->spool, offset, chunk, error);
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
  if (!open_spool(walk, error))
    return false;
  uint64_t size = 0;
  while (chunk.size > 0) {
    uint64_t unstated = larger(size + chunk.size, stated) - larger(size, stated);
    if (!charge_bytes(unpacker, unstated, error) ||
        !write_to_spool(walk, walk->spool_size + size, chunk, error))
      return false;
    size += chunk.size;
    if (!decoder_read(&unpacker->decoder, &chunk, error))
      return false;
  }
  member->source = (Source){walk->spool, {walk->request->spool_path, 0, walk->spool_size, size}};
  member->kept = !content_is_object(member->content) || takes(walk, KIND_OBJECT) ||
                 !lacks_sections(walk, member);
  walk->spool_size += member->kept ? size : 0;
  return true;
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
    *member =
        (Member){member->path, target->failure, target->kept, target->content, target->source};
    return true;
  }
  if (!decoder_is_verbatim(decoder, entry))
    return spool_member(unpacker, size, member, error);
  member->source = source_slice(&decoder->source, decoder_position(decoder), size);
  member->kept = true;
  return member->source.extent.size == size ||
         FAIL(error, ERROR_BAD_ARCHIVE, "the archive is cut: it ends inside %s, at byte %" PRIu64,
              member->path, decoder->source.extent.size);
}

// ar keeps its symbol and name tables as members.
static bool is_table(const Decoder *decoder, const char *path) {
  return decoder_format(decoder) == ARCHIVE_FORMAT_AR &&
         (path[0] == '/' || text_starts_with(text_of(path), TEXT("__.SYMDEF")));
}

static bool unpack_entry(Unpacker *unpacker, struct archive_entry *entry, Error *error) {
  Unpacked *unpacked = unpacker->unpacked;
  unpacked->is_one_file = decoder_format(&unpacker->decoder) == ARCHIVE_FORMAT_RAW;
  uint64_t size = archive_entry_size(entry) > 0 ? (uint64_t)archive_entry_size(entry) : 0;
  if (!charge_member(unpacker->walk, error) || !charge_bytes(unpacker, size, error))
    return false;
  const char *path = unpacked->is_one_file ? unpacker->place->name : archive_entry_pathname(entry);
  if (!path)
    path = "(unreadable name)";
  if (archive_entry_filetype(entry) == AE_IFDIR || is_table(&unpacker->decoder, path))
    return true;
  Member member = {.path = path_tidy(&unpacked->arena, text_of(path), error)};
  if (!member.path)
    return false;
  bool has_bytes = archive_entry_filetype(entry) == AE_IFREG || archive_entry_hardlink(entry) ||
                   decoder_format(&unpacker->decoder) == ARCHIVE_FORMAT_AR;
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

static bool finish(Unpacker *unpacker, Error *error) {
  Decoder *decoder = &unpacker->decoder;
  // libarchive gives no entry for an empty file that was compressed.
  if (decoder_format(decoder) == ARCHIVE_FORMAT_EMPTY) {
    unpacker->unpacked->is_one_file = true;
    Member empty = {.path = "", .kept = true, .source = source_slice(&decoder->source, 0, 0)};
    return add_member(unpacker->unpacked, &empty, error);
  }
  Text chunk;
  do {
    if (!decoder_drain(decoder, &chunk, error) || !charge_bytes(unpacker, chunk.size, error))
      return false;
  } while (chunk.size > 0);
  return true;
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

bool unpack(Walk *walk, const Place *place, const Source *source, Content content,
            Unpacked *unpacked, Error *error) {
  SCOPED(unpacker_free) Unpacker unpacker = {.walk = walk, .place = place, .unpacked = unpacked};
  if (decoder_open(&unpacker.decoder, walk, place->name, source, content, error) &&
      unpack_entries(&unpacker, error))
    return true;
  unpacked->damage = *error;
  return error->code == ERROR_BAD_ARCHIVE;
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
