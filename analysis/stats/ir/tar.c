#include "analysis/stats/ir/tar.h"

#include <archive.h>
#include <archive_entry.h>

void tar_free(Tar **tar) {
  archive_write_free(*tar);
}

static void entry_free(struct archive_entry **entry) {
  archive_entry_free(*entry);
}

static la_ssize_t write_result(UNUSED Tar *tar, void *finishing, const void *bytes, size_t size) {
  finish_bytes(finishing, (Text){bytes, size});
  return (la_ssize_t)size;
}

static bool tar_check(Tar *tar, bool succeeded, Error *error) {
  return succeeded ||
         FAIL(error, ERROR_INTERNAL, "cannot write the tar: %s", archive_error_string(tar));
}

bool tar_start(Finishing *finishing, const char *name, Tar **tar, Error *error) {
  if (!(*tar = archive_write_new()))
    return FAIL_MEMORY(error);
  bool opened = archive_write_set_format_pax_restricted(*tar) == ARCHIVE_OK &&
                archive_write_open(*tar, finishing, NULL, write_result, NULL) == ARCHIVE_OK;
  return tar_check(*tar, opened, error) &&
         finish_as_file(finishing, "application/x-tar", name, error);
}

// The owner and the time are left at zero, so that the same inputs give the same bytes.
bool tar_add(Tar *tar, const char *path, Text bytes, Error *error) {
  SCOPED(entry_free) struct archive_entry *entry = archive_entry_new();
  if (!entry)
    return FAIL_MEMORY(error);
  archive_entry_set_pathname(entry, path);
  archive_entry_set_mode(entry, AE_IFREG | 0644);
  archive_entry_set_size(entry, (la_int64_t)bytes.size);
  return tar_check(tar,
                   archive_write_header(tar, entry) == ARCHIVE_OK &&
                       archive_write_data(tar, bytes.data, bytes.size) == (la_ssize_t)bytes.size,
                   error);
}

bool tar_end(Tar *tar, Error *error) {
  return tar_check(tar, archive_write_close(tar) == ARCHIVE_OK, error);
}
