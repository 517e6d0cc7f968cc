#include "analysis/input/decoder.h"

#include "analysis/base/file.h"
#include "analysis/input/zip_directory.h"

#include <archive_entry.h>
#include <inttypes.h>
#include <stdlib.h>

// Of a plain tar only the headers are read.
enum { HEADER_READ_SIZE = 2048, DATA_READ_SIZE = 64 * 1024, TAR_BLOCK_SIZE = 512 };

static void note_plain_bytes(Decoder *decoder, Text bytes) {
  size_t size = bytes.size;
  while (size > 0 && bytes.data[size - 1] == '\0')
    size--;
  if (size > 0)
    decoder->data_end = decoder->plain_size + size;
  decoder->plain_size += bytes.size;
}

static bool read_source(Decoder *decoder, Text *bytes, Error *error) {
  walk_progress(decoder->walk, decoder->name);
  if (decoder->decompressor) {
    if (!decompressor_read(decoder->decompressor, bytes, error))
      return false;
    note_plain_bytes(decoder, *bytes);
    return true;
  }
  Extent next = source_slice(&decoder->source, decoder->offset, decoder->read_size).extent;
  decoder->offset += next.size;
  *bytes = (Text){decoder->input, next.size};
  return file_read_at(decoder->source.file, next.offset, decoder->input, next.size, error);
}

static la_ssize_t on_read(UNUSED struct archive *archive, void *context, const void **data) {
  Decoder *decoder = context;
  Text bytes;
  if (!read_source(decoder, &bytes, &decoder->read_error))
    return ARCHIVE_FATAL;
  *data = bytes.data;
  return (la_ssize_t)bytes.size;
}

static la_int64_t on_skip(UNUSED struct archive *archive, void *context, la_int64_t request) {
  Decoder *decoder = context;
  uint64_t size = source_slice(&decoder->source, decoder->offset, (uint64_t)request).extent.size;
  decoder->offset += size;
  return (la_int64_t)size;
}

static la_int64_t on_seek(UNUSED struct archive *archive, void *context, la_int64_t offset,
                          int whence) {
  Decoder *decoder = context;
  uint64_t size = decoder->source.extent.size;
  uint64_t base = whence == SEEK_END ? size : whence == SEEK_CUR ? decoder->offset : 0;
  if (base + (uint64_t)offset > size)
    return ARCHIVE_FATAL;
  decoder->offset = base + (uint64_t)offset;
  return (la_int64_t)decoder->offset;
}

static bool damaged(const Decoder *decoder, Error *error) {
  if (!error_check(&decoder->read_error, error))
    return false;
  const char *cause = archive_error_string(decoder->archive);
  return FAIL(error, ERROR_BAD_ARCHIVE, "the archive is damaged or cut near byte %" PRIu64 ": %s",
              decoder->offset, cause ? cause : "it ends early");
}

static bool enable_formats(struct archive *archive, Content content) {
  if (content == CONTENT_ZIP)
    return archive_read_support_format_zip(archive) == ARCHIVE_OK &&
           archive_read_set_seek_callback(archive, on_seek) == ARCHIVE_OK;
  return archive_read_support_format_tar(archive) == ARCHIVE_OK &&
         (content == CONTENT_TAR || (archive_read_support_format_raw(archive) == ARCHIVE_OK &&
                                     archive_read_support_format_empty(archive) == ARCHIVE_OK));
}

bool decoder_open(Decoder *decoder, const Walk *walk, const char *name, const Source *source,
                  Content content, Error *error) {
  *decoder = (Decoder){.archive = archive_read_new(),
                       .walk = walk,
                       .name = name,
                       .source = *source,
                       .read_size = content == CONTENT_TAR ? HEADER_READ_SIZE : DATA_READ_SIZE,
                       .input = malloc(DATA_READ_SIZE),
                       .output = malloc(CONTENT_HEAD_SIZE),
                       .utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)};
  struct archive *archive = decoder->archive;
  if (!archive || !decoder->input || !decoder->output || !enable_formats(archive, content))
    return FAIL_MEMORY(error);
  if (content == CONTENT_COMPRESSED &&
      !(decoder->decompressor = decompressor_open(source, &decoder->arena, error)))
    return false;
  archive_skip_callback *skip = decoder->decompressor ? NULL : on_skip;
  return archive_read_open2(archive, decoder, NULL, on_read, skip, NULL) == ARCHIVE_OK ||
         damaged(decoder, error);
}

void decoder_free(Decoder *decoder) {
  archive_read_free(decoder->archive);
  arena_free(&decoder->arena);
  free(decoder->input);
  free(decoder->output);
  if (decoder->utf8)
    freelocale(decoder->utf8);
}

int decoder_format(const Decoder *decoder) {
  return archive_format(decoder->archive) & ARCHIVE_FORMAT_BASE_MASK;
}

uint64_t decoder_position(const Decoder *decoder) {
  return (uint64_t)archive_filter_bytes(decoder->archive, 0);
}

// Even the stored members of a zip are copied, because that is what checks their CRC.
bool decoder_is_verbatim(const Decoder *decoder, struct archive_entry *entry) {
  return !decoder->decompressor && archive_entry_sparse_count(entry) == 0 &&
         decoder_format(decoder) != ARCHIVE_FORMAT_ZIP;
}

// libarchive takes a tar that is cut between members for a whole one.
static bool check_end(Decoder *decoder, Error *error) {
  uint64_t position = decoder_position(decoder);
  uint64_t last_header = (uint64_t)archive_read_header_position(decoder->archive);
  if (!error_check(&decoder->read_error, error))
    return false;
  if (decoder_format(decoder) == ARCHIVE_FORMAT_TAR && position < last_header + TAR_BLOCK_SIZE)
    return FAIL(error, ERROR_BAD_ARCHIVE,
                "the archive is cut: a header should follow at byte %" PRIu64, position);
  if (!decoder->decompressor) {
    decoder->offset = decoder->plain_size = position;
    decoder->read_size = DATA_READ_SIZE;
  }
  return true;
}

bool decoder_next(Decoder *decoder, struct archive_entry **entry, Error *error) {
  // libarchive converts names to the locale's encoding, and loses those that do not fit it.
  locale_t previous = uselocale(decoder->utf8);
  int status = archive_read_next_header(decoder->archive, entry);
  uselocale(previous);
  if (status == ARCHIVE_EOF) {
    *entry = NULL;
    return check_end(decoder, error);
  }
  if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
    return damaged(decoder, error);
  decoder->member_size = (uint64_t)archive_entry_size(*entry);
  decoder->member_read = 0;
  decoder->entries++;
  decoder->is_sparse = archive_entry_sparse_count(*entry) > 0;
  return true;
}

bool decoder_drain(Decoder *decoder, Text *chunk, Error *error) {
  *chunk = TEXT("");
  if (decoder->decompressor)
    return read_source(decoder, chunk, error);
  // One byte of data past the end of a plain tar is enough to know.
  if (decoder_format(decoder) != ARCHIVE_FORMAT_TAR || decoder->data_end > 0)
    return true;
  if (!read_source(decoder, chunk, error))
    return false;
  note_plain_bytes(decoder, *chunk);
  return true;
}

bool decoder_check_rest(const Decoder *decoder, Error *error) {
  if (decoder_format(decoder) == ARCHIVE_FORMAT_ZIP)
    return zip_check_directory(&decoder->source, decoder->entries, error);
  return decoder_format(decoder) != ARCHIVE_FORMAT_TAR ||
         decoder->data_end <= decoder_position(decoder) ||
         FAIL(error, ERROR_BAD_ARCHIVE,
              "the tar ends at byte %" PRIu64
              ", but data follows and was not read. Either a header "
              "there is zeroed, or tars were joined by cat: join them with tar -A",
              (uint64_t)archive_read_header_position(decoder->archive));
}

bool decoder_read(Decoder *decoder, Text *chunk, Error *error) {
  size_t size = 0;
  for (la_ssize_t count = 1; count > 0 && size < CONTENT_HEAD_SIZE; size += (size_t)count) {
    count = archive_read_data(decoder->archive, decoder->output + size, CONTENT_HEAD_SIZE - size);
    if (count < 0) {
      decoder->is_lost = count == ARCHIVE_FATAL;
      return damaged(decoder, error);
    }
  }
  // libarchive fills the holes of a sparse member, except for one at its end.
  if (decoder->is_sparse && decoder->member_read + size < decoder->member_size) {
    size_t filled = smaller(decoder->member_size - decoder->member_read, CONTENT_HEAD_SIZE);
    memset(decoder->output + size, 0, filled - size);
    size = filled;
  }
  decoder->member_read += size;
  *chunk = (Text){decoder->output, size};
  return true;
}
