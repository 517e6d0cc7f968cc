#include "client/pack.h"

#include "analysis/base/clock.h"
#include "analysis/base/file.h"
#include "client/session.h"
#include "client/terminal.h"

#include <archive.h>
#include <archive_entry.h>

enum { CHUNK_SIZE = 256 * KIB };

typedef struct {
  struct archive *tar;
  Interner names; // A source may be among the files too.
  uint64_t done, total, started;
} Packer;

static void packer_free(Packer *packer) {
  archive_write_free(packer->tar);
  interner_free(&packer->names);
}

static void entry_free(struct archive_entry **entry) {
  archive_entry_free(*entry);
}

// A name that is not UTF-8 is only warned of, and is kept as it is.
static bool check_tar(const Packer *packer, la_ssize_t status, Error *error) {
  return status >= ARCHIVE_WARN ||
         FAIL(error, ERROR_IO, "cannot write the archive: %s: %s",
              archive_error_string(packer->tar), strerror(archive_errno(packer->tar)));
}

static bool copy_contents(Packer *packer, BuildFile member, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  static char chunk[CHUNK_SIZE];
  uint64_t size_now = 0;
  int file = file_open_to_read(&arena, member.path, error);
  if (file < 0 || !file_size(file, &size_now, error))
    return false;
  if (size_now != member.size)
    return FAIL(error, ERROR_CORPUS_CHANGED, "%s has just changed; is the build still running?",
                member.path);
  for (uint64_t offset = 0; offset < member.size; offset += CHUNK_SIZE) {
    size_t size = smaller(member.size - offset, CHUNK_SIZE);
    if (!file_read_at(file, offset, chunk, size, error))
      return FAIL_WITHIN(error, "%s", member.path);
    if (!check_tar(packer, archive_write_data(packer->tar, chunk, size), error) ||
        !check_not_interrupted(error))
      return false;
    progress_show_steady("Packing", packer->done += size, packer->total, packer->started);
  }
  return true;
}

static bool add_members(Packer *packer, const BuildFileList *list, Error *error) {
  for (const BuildFile *member = list->items; member < list->items + list->count; member++) {
    size_t before = packer->names.keys.count;
    size_t number = 0;
    SCOPED(entry_free) struct archive_entry *entry = archive_entry_new();
    if (!entry || !interner_add(&packer->names, text_of(member->name), &number, error))
      return FAIL_MEMORY(error);
    if (number < before)
      continue;
    archive_entry_set_pathname(entry, member->name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)member->size);
    if (!check_tar(packer, archive_write_header(packer->tar, entry), error) ||
        !copy_contents(packer, *member, error))
      return false;
  }
  return true;
}

bool pack_write(const BuildFiles *build, int file, Error *error) {
  if (build->files.count == 0)
    return FAIL(error, ERROR_NO_USABLE_INPUT,
                "none of the %zu files in %s is bitcode, remarks, an object or a profile",
                build->skipped, build->given.items[0].name);
  SCOPED(packer_free) Packer packer = {archive_write_new(), .started = clock_nanoseconds()};
  if (!packer.tar)
    return FAIL_MEMORY(error);
  for (size_t i = 0; i < build->files.count; i++)
    packer.total += build->files.items[i].size;
  return check_tar(&packer, archive_write_set_format_pax_restricted(packer.tar), error) &&
         check_tar(&packer, archive_write_add_filter_zstd(packer.tar), error) &&
         check_tar(&packer, archive_write_set_bytes_in_last_block(packer.tar, 1), error) &&
         check_tar(&packer, archive_write_open_fd(packer.tar, file), error) &&
         add_members(&packer, &build->files, error) &&
         add_members(&packer, &build->sources, error) &&
         check_tar(&packer, archive_write_close(packer.tar), error);
}

// An earlier pack in the build folder would otherwise be packed into the new one.
static void leave_out(BuildFileList *files, const char *path) {
  struct stat unwanted, each;
  size_t kept = 0;
  if (stat(path, &unwanted) != 0)
    return;
  for (size_t i = 0; i < files->count; i++)
    if (stat(files->items[i].path, &each) != 0 || each.st_ino != unwanted.st_ino ||
        each.st_dev != unwanted.st_dev)
      files->items[kept++] = files->items[i];
  files->count = kept;
}

bool run_pack(Session *session, Error *error) {
  const CommandLine *line = &session->line;
  SCOPED(build_files_free) BuildFiles build = {0};
  SCOPED(output_free) Output output = {0};
  if (!line->output)
    return FAIL(error, ERROR_BAD_PARAMETER, "give -o FILE.tar.zst, or -o - for standard output");
  if (!build_files_name(&build, line->words.items + 1, line->words.count - 1, error) ||
      !build_files_find(&build, error) || !output_open(&output, line->output, error))
    return false;
  if (output.is_terminal)
    return FAIL(error, ERROR_BAD_PARAMETER, "an archive is not for a terminal; give -o FILE");
  leave_out(&build.files, line->output);
  if (!pack_write(&build, output.file, error) || !output_finish(&output, error))
    return false;
  say("packed %zu files and %zu sources, and left out %zu other files", build.files.count,
      build.sources.count, build.skipped);
  return true;
}
