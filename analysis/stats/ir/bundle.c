#include "analysis/stats/ir/bundle.h"

#include "analysis/base/buffer.h"
#include "analysis/base/interner.h"

#include <archive.h>
#include <archive_entry.h>
#include <ctype.h>

enum { PROJECT, MODULE, BYTES };
enum { LONGEST_STEM = 200 }; // File systems take 255 bytes, extension and number included.

typedef struct {
  Finishing *finishing;
  Bundle bundle;
  const Value *row; // The first of the next input, or NULL.
  Interner names;   // Those that are taken.

  // The current input.
  Buffer project;
  Buffer module;
  Buffer bytes;
  const char *name;
} Bundler;

static void bundler_free(Bundler *bundler) {
  interner_free(&bundler->names);
  buffer_free(&bundler->project);
  buffer_free(&bundler->module);
  buffer_free(&bundler->bytes);
}

static Text without_extension(Text name) {
  if (text_ends_with(name, TEXT(".bc")) || text_ends_with(name, TEXT(".ll")))
    name.size -= strlen(".bc");
  return text_ends_with(name, TEXT(".o")) ? text_slice(name, 0, name.size - strlen(".o")) : name;
}

// Names have no folder, so that `cc *.o` links them all, and nothing that a shell, a header or a
// compiler's options would take for syntax.
static void append_safely(Buffer *name, Text text) {
  for (size_t i = 0; i < text.size; i++) {
    char byte = text.data[i];
    bool safe = isalnum((unsigned char)byte) || (name->size > 0 && byte && strchr(".-+", byte));
    buffer_append_byte(name, (char)(safe ? byte : '_'));
  }
}

static bool choose_name(Bundler *bundler, Error *error) {
  SCOPED(buffer_free) Buffer path = {0};
  SCOPED(buffer_free) Buffer name = {0};
  if (bundler->project.size > 0) {
    buffer_append(&path, buffer_text(&bundler->project));
    buffer_append_byte(&path, '/');
  }
  Text stem = without_extension(buffer_text(&bundler->module));
  buffer_append(&path, stem.size > 0 ? stem : TEXT("module"));
  append_safely(&name,
                text_from(buffer_text(&path), larger(path.size, LONGEST_STEM) - LONGEST_STEM));
  size_t stem_size = name.size;
  size_t taken = bundler->names.keys.count;
  for (size_t attempt = 1; bundler->names.keys.count == taken; attempt++) {
    size_t number = 0;
    name.size = stem_size;
    if (attempt > 1)
      buffer_printf(&name, "-%zu", attempt);
    buffer_append(&name, text_of(bundler->bundle.extension));
    if (!buffer_check(&path, error) || !buffer_check(&name, error) ||
        !interner_add(&bundler->names, buffer_text(&name), &number, error))
      return false;
  }
  bundler->name = bundler->names.keys.items[taken].data;
  return true;
}

static bool row_is_of_current_input(const Bundler *bundler) {
  return bundler->row && text_equal(bundler->row[MODULE].text, buffer_text(&bundler->module)) &&
         text_equal(bundler->row[PROJECT].text, buffer_text(&bundler->project));
}

static bool read_input(Bundler *bundler, Error *error) {
  bundler->project.size = bundler->module.size = bundler->bytes.size = 0;
  buffer_append(&bundler->project, bundler->row[PROJECT].text);
  buffer_append(&bundler->module, bundler->row[MODULE].text);
  for (; row_is_of_current_input(bundler); bundler->row = finish_next(bundler->finishing))
    buffer_append(&bundler->bytes, bundler->row[BYTES].text);
  return buffer_check(&bundler->project, error) && buffer_check(&bundler->module, error) &&
         buffer_check(&bundler->bytes, error) && choose_name(bundler, error);
}

static void tar_free(struct archive **tar) {
  archive_write_free(*tar);
}

static void entry_free(struct archive_entry **entry) {
  archive_entry_free(*entry);
}

static la_ssize_t write_result(UNUSED struct archive *tar, void *finishing, const void *bytes,
                               size_t size) {
  finish_bytes(finishing, (Text){bytes, size});
  return (la_ssize_t)size;
}

static bool tar_check(struct archive *tar, bool succeeded, Error *error) {
  return succeeded ||
         FAIL(error, ERROR_INTERNAL, "cannot write the tar: %s", archive_error_string(tar));
}

// The owner and the time are left at zero, so that the same inputs give the same bytes.
static bool write_member(struct archive *tar, const Bundler *bundler, Error *error) {
  SCOPED(entry_free) struct archive_entry *entry = archive_entry_new();
  if (!entry)
    return FAIL_MEMORY(error);
  Text bytes = buffer_text(&bundler->bytes);
  archive_entry_set_pathname(entry, bundler->name);
  archive_entry_set_mode(entry, AE_IFREG | 0644);
  archive_entry_set_size(entry, (la_int64_t)bytes.size);
  return tar_check(tar,
                   archive_write_header(tar, entry) == ARCHIVE_OK &&
                       archive_write_data(tar, bytes.data, bytes.size) == (la_ssize_t)bytes.size,
                   error);
}

static bool write_tar(Bundler *bundler, Error *error) {
  SCOPED(tar_free) struct archive *tar = archive_write_new();
  if (!tar)
    return FAIL_MEMORY(error);
  bool opened = archive_write_set_format_pax_restricted(tar) == ARCHIVE_OK &&
                archive_write_open(tar, bundler->finishing, NULL, write_result, NULL) == ARCHIVE_OK;
  if (!tar_check(tar, opened, error) || !write_member(tar, bundler, error))
    return false;
  while (bundler->row)
    if (!read_input(bundler, error) || !write_member(tar, bundler, error))
      return false;
  return tar_check(tar, archive_write_close(tar) == ARCHIVE_OK, error);
}

bool bundle_finish(Finishing *finishing, Bundle bundle, Error *error) {
  SCOPED(bundler_free) Bundler bundler = {finishing, bundle, .row = finish_next(finishing)};
  if (!bundler.row)
    return FAIL(error, ERROR_STORE_DAMAGED, "no input's file was stored");
  if (!read_input(&bundler, error))
    return false;
  if (bundler.row)
    return finish_as_file(finishing, "application/x-tar", bundle.tar_name, error) &&
           write_tar(&bundler, error);
  finish_bytes(finishing, buffer_text(&bundler.bytes));
  return finish_as_file(finishing, bundle.media_type, bundler.name, error);
}
