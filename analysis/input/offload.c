#include "analysis/input/offload.h"

#include "analysis/input/contents.h"
#include "analysis/input/spool.h"
#include "analysis/read/bitstream.h"

#include <inttypes.h>

enum { LONGEST_TARGET = 200, CONSTANT_STRING = 8 };

// What is left of a row of containers. Each list_ function below moves past the first.
typedef struct {
  Walk *walk;
  const Place *place;
  const Source *source;
  Text bytes; // All of the source.
  uint64_t position;
} Containers;

bool offload_is_wanted(const Walk *walk) {
  return walk->request->wanted & (READS_IR | KIND_BIT(KIND_OBJECT));
}

static bool damaged(const Containers *row, Error *error) {
  return FAIL(error, ERROR_BAD_ARCHIVE,
              "the offload container at byte %" PRIu64 " is damaged or cut", row->position);
}

static Text rest_of(const Containers *row) {
  return text_from(row->bytes, row->position);
}

// A bundle's id is such as "hip-amdgcn-amd-amdhsa--gfx90a:xnack-" or "host-x86_64-pc-linux-gnu-".
static Text architecture_of(Text target) {
  Text architecture = text_from_part(target, TEXT("-gfx"));
  architecture = architecture.size ? architecture : text_from_part(target, TEXT("-sm_"));
  if (architecture.size)
    return text_from(architecture, 1);
  return text_starts_with(target, TEXT("host-")) ? TEXT("host") : target;
}

bool list_offload_image(Walk *walk, const Place *place, Text target, const Source *image,
                        Error *error) {
  // A bundle has an entry for the host even where that is empty, or one byte of padding.
  if (image->extent.size <= 1)
    return true;
  SCOPED(arena_free) Arena scratch = {0};
  Text architecture = text_slice(architecture_of(target), 0, LONGEST_TARGET);
  Place inner = {.name = path_join(&scratch, place->name,
                                   architecture.size ? architecture : TEXT("device"), error),
                 .role = ROLE_LOOSE,
                 .depth = place->depth + 1,
                 .provenance = place->provenance};
  return inner.name && walk_check_nesting(walk, place, error) &&
         list_file(walk, &inner, image, error);
}

// `offset` counts from the container's start.
static bool list_image(const Containers *row, Text target, uint64_t offset, uint64_t size,
                       Error *error) {
  uint64_t room = rest_of(row).size;
  if (offset > room || size > room - offset)
    return damaged(row, error);
  Source image = source_slice(row->source, row->position + offset, size);
  return list_offload_image(row->walk, row->place, target, &image, error);
}

// The magic, a count, and for each image its offset, its size and its id with the length first.
static bool list_bundle(Containers *row, Error *error) {
  Text bundle = rest_of(row);
  uint64_t at = BUNDLE_MAGIC.size + 8;
  uint64_t end = at;
  if (at > bundle.size)
    return damaged(row, error);
  for (uint64_t count = number_at(bundle, at - 8, 8, false); count > 0; count--) {
    uint64_t offset = number_at(bundle, at, 8, false);
    uint64_t size = number_at(bundle, at + 8, 8, false);
    uint64_t length = number_at(bundle, at + 16, 8, false);
    // Images that overlap could make a small file stand for any amount of work.
    if (length > bundle.size || at + 24 + length > bundle.size || (size && offset < end))
      return damaged(row, error);
    Text target = text_slice(bundle, at + 24, at + 24 + length);
    if (!list_image(row, target, offset, size, error))
      return false;
    at += 24 + length;
    end = larger(larger(end, at), offset + size);
  }
  row->position += end;
  return true;
}

// What -S writes: each image lies between two comments that name it.
static bool list_text_bundle(Containers *row, Error *error) {
  Text image = text_from(rest_of(row), TEXT_BUNDLE_MAGIC.size);
  Text target = TEXT("");
  text_next(&image, '\n', &target);
  Text after = text_from_part(image, TEXT("; __CLANG_OFFLOAD_BUNDLE____END__"));
  if (after.size == 0)
    return damaged(row, error);
  image.size -= after.size;
  if (text_trim(image).size &&
      !list_image(row, text_trim(target), (uint64_t)(image.data - rest_of(row).data), image.size,
                  error))
    return false;
  text_next(&after, '\n', &target);
  row->position = row->bytes.size - after.size;
  return true;
}

// The magic, a version and a method. Then the total size from version 2 on, the plain size, and a
// hash. Version 3 made the sizes wide.
static bool list_compressed_bundle(Containers *row, Error *error) {
  Text bundle = rest_of(row);
  uint64_t version = number_at(bundle, 4, 2, false);
  if (version < 1 || version > 3)
    return FAIL(error, ERROR_UNSUPPORTED_VERSION,
                "the compressed offload bundle has version %" PRIu64
                "; compile with --no-offload-compress",
                version);
  size_t width = version == 3 ? 8 : 4;
  uint64_t header = 16 + width * (version == 1 ? 1 : 2);
  uint64_t size = version == 1 ? bundle.size : number_at(bundle, 8, width, false);
  if (size <= header || size > bundle.size)
    return damaged(row, error);
  Source packed = source_slice(row->source, row->position + header, size - header);
  row->position += size;
  return walk_check_nesting(row->walk, row->place, error) &&
         list_archive(row->walk, row->place, &packed, CONTENT_COMPRESSED, error);
}

static Text string_at(Text bytes, uint64_t offset) {
  Text rest = text_slice(text_from(bytes, offset), 0, LONGEST_TARGET);
  Text string = TEXT("");
  text_next(&rest, '\0', &string);
  return string;
}

// An entry has a table of keys and values, each the offset of a string.
static Text target_of(Text binary, Text entry) {
  Text pairs = text_from(binary, number_at(entry, 8, 8, false));
  uint64_t count = smaller(number_at(entry, 16, 8, false), pairs.size / 16);
  Text target = TEXT("");
  for (uint64_t i = 0; i < count; i++) {
    Text key = string_at(binary, number_at(pairs, 16 * i, 8, false));
    Text value = string_at(binary, number_at(pairs, 16 * i + 8, 8, false));
    if (value.size && (text_is(key, "arch") || (text_is(key, "triple") && target.size == 0)))
      target = value;
  }
  return target;
}

// The magic, a version, the total size and the offset of its one entry.
static bool list_binary(Containers *row, Error *error) {
  enum { HEADER_SIZE = 32, ENTRY_SIZE = 40 };
  uint64_t size = number_at(rest_of(row), 8, 8, false);
  uint64_t version = number_at(rest_of(row), 4, 4, false);
  if (size < HEADER_SIZE || size > rest_of(row).size)
    return damaged(row, error);
  if (version != 1)
    return FAIL(error, ERROR_UNSUPPORTED_VERSION,
                "the offload binary has version %" PRIu64 "; extract its images with "
                "llvm-objdump --offloading",
                version);
  Text binary = text_slice(rest_of(row), 0, size);
  Text entry = text_from(binary, number_at(binary, 16, 8, false));
  uint64_t offset = number_at(entry, 24, 8, false);
  uint64_t image_size = number_at(entry, 32, 8, false);
  if (entry.size < ENTRY_SIZE || offset < HEADER_SIZE || image_size > size - smaller(offset, size))
    return damaged(row, error);
  if (!list_image(row, target_of(binary, entry), offset, image_size, error))
    return false;
  row->position += size;
  return true;
}

static bool list_next(Containers *row, Error *error) {
  Text rest = rest_of(row);
  if (rest.data[0] == '\0' || rest.data[0] == '\n' || rest.data[0] == '\r') {
    row->position++;
    return true;
  }
  if (text_starts_with(rest, BUNDLE_MAGIC))
    return list_bundle(row, error);
  if (text_starts_with(rest, TEXT_BUNDLE_MAGIC))
    return list_text_bundle(row, error);
  if (text_starts_with(rest, COMPRESSED_BUNDLE_MAGIC))
    return list_compressed_bundle(row, error);
  return text_starts_with(rest, OFFLOAD_BINARY_MAGIC) ? list_binary(row, error)
                                                      : damaged(row, error);
}

bool list_offload(Walk *walk, const Place *place, const Source *source, Error *error) {
  SCOPED(arena_free) Arena scratch = {0};
  Containers row = {walk, place, .source = source};
  if (!source_map(source, &scratch, &row.bytes, error))
    return false;
  while (row.position < row.bytes.size)
    if (!list_next(&row, error))
      return false;
  return true;
}

// The bitstream keeps the bytes at any bit, so they must be copied.
static bool list_constant(Walk *walk, const Place *place, const BitstreamRecord *record,
                          Error *error) {
  SCOPED(arena_free) Arena scratch = {0};
  Text bytes;
  if (record->code != CONSTANT_STRING)
    return true;
  if (!bitstream_record_text(record, 0, &scratch, &bytes, error))
    return false;
  if (!text_starts_with(bytes, OFFLOAD_BINARY_MAGIC))
    return true;
  if (!spool_write(walk, 0, bytes, error))
    return false;
  Source copy = spool_pending(walk, bytes.size);
  spool_keep(walk, bytes.size);
  return list_offload(walk, place, &copy, error);
}

// Damage to the module is left for its reader to report.
bool list_embedded_offload(Walk *walk, const Place *place, const Source *bitcode, Error *error) {
  SCOPED(arena_free) Arena scratch = {0};
  SCOPED(bitstream_free) Bitstream cursor = {0};
  Text stream;
  if (!source_map(bitcode, &scratch, &stream, error))
    return false;
  bitstream_open(&cursor, stream, 0, stream.size);
  for (BitstreamEntry entry; (entry = bitstream_next(&cursor)) != ENTRY_STOP;) {
    uint32_t leads_on = cursor.depth == 0 ? BLOCK_MODULE : BLOCK_CONSTANTS;
    if (entry == ENTRY_BLOCK && cursor.next_block_id == leads_on) {
      bitstream_enter_block(&cursor);
    } else if (entry == ENTRY_BLOCK) {
      bitstream_skip_block(&cursor);
    } else if (entry == ENTRY_RECORD) {
      BitstreamRecord record = bitstream_read_record(&cursor);
      if (cursor.block.id == BLOCK_CONSTANTS && !list_constant(walk, place, &record, error))
        return false;
    }
  }
  return true;
}
