#include "daemon/store/files.h"

#include "analysis/base/file.h"
#include "daemon/log.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <unistd.h>

const char *store_path(JobId id, StoreFolder folder, Arena *arena, Error *error) {
  return arena_printf(arena, error, "%s/%s", store_folder_path(folder), id.text);
}

const char *store_sources_path(JobId id, Arena *arena, Error *error) {
  return arena_printf(arena, error, "%s/%s.sources", store_cache_directory(), id.text);
}

int store_read(JobId id, StoreFolder folder, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *path = store_path(id, folder, &arena, error);
  int file = path ? open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW) : -1;
  if (path && file < 0)
    FAIL_SYSTEM(error, "cannot open the %s of job %s", folder_name(folder), id.text);
  return file;
}

static bool sync_with_directory(int file, StoreFolder folder, Error *error) {
  if (!store_syncs())
    return true;
  SCOPED(file_close)
  int directory = open(store_folder_path(folder), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  return (directory >= 0 && fsync(file) == 0 && fsync(directory) == 0) ||
         FAIL_SYSTEM(error, "cannot write the job's %s to disk", folder_name(folder));
}

bool store_keep(JobId id, StoreFolder folder, int file, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *path = store_path(id, folder, &arena, error);
  return path && file_link(file, path, error) && sync_with_directory(file, folder, error);
}

bool store_link(JobId id, JobId other, StoreFolder folder, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  SCOPED(file_close) int file = store_read(id, folder, error);
  const char *path = file >= 0 ? store_path(other, folder, &arena, error) : NULL;
  return path && file_link(file, path, error);
}

bool store_sync(JobId id, StoreFolder folder, Error *error) {
  SCOPED(file_close) int file = store_read(id, folder, error);
  return file >= 0 && sync_with_directory(file, folder, error);
}

void store_remove(JobId id, StoreFolder folder) {
  SCOPED(arena_free) Arena arena = {0};
  Error error;
  const char *path = store_path(id, folder, &arena, &error);
  if (!path || !path_remove_tree(path, &error))
    log_warning("%s", error.message);
}

static bool measure_work(JobId id, uint64_t *bytes, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  char *roots[] = {(char *)store_path(id, FOLDER_WORK, &arena, error),
                   (char *)store_path(id, FOLDER_RESULTS, &arena, error), NULL};
  if (!roots[0] || !roots[1])
    return false;
  FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
  for (const FTSENT *entry = NULL; walk && (entry = fts_read(walk));)
    *bytes += entry->fts_info == FTS_F ? file_disk_usage(entry->fts_statp) : 0;
  return (walk && fts_close(walk) == 0) || FAIL_SYSTEM(error, "cannot measure %s", roots[0]);
}

bool store_wait_for_room(JobId id, uint64_t min_free, uint64_t *needed, Error *error) {
  uint64_t held = 0;
  uint64_t available = 0;
  if (!measure_work(id, &held, error) || !store_free_disk(&available, error))
    return false;
  *needed = larger(*needed, held + held / 8);
  if (available + held >= min_free + *needed)
    return true;
  if (held >= MIB) { // Less would help no other job, and is not worth doing again.
    store_remove(id, FOLDER_WORK);
    store_remove(id, FOLDER_RESULTS);
  }
  return FAIL(error, ERROR_DISK_FULL,
              "No space left: the job needs at least %" PRIu64 " bytes beyond the %" PRIu64
              " that the disk must keep free (min-free-disk)",
              *needed, min_free);
}

static void remove_temporary(void *id) {
  store_remove(*(JobId *)id, FOLDER_WORK);
}

const char *store_temporary_path(Arena *arena, Error *error) {
  JobId *id = ARENA_NEW(arena, JobId, 1, error);
  return id && job_id_generate(id, error) && arena_adopt(arena, id, remove_temporary, error)
             ? store_path(*id, FOLDER_WORK, arena, error)
             : NULL;
}

void store_remove_sources(JobId id) {
  SCOPED(arena_free) Arena arena = {0};
  Error error;
  const char *path = store_sources_path(id, &arena, &error);
  if (!path || (unlink(path) != 0 && errno != ENOENT))
    log_warning("cannot remove the cached sources of job %s", id.text);
}

void store_remove_all(JobId id) {
  store_remove_sources(id);
  for (StoreFolder folder = 0; folder < FOLDER_COUNT; folder++)
    store_remove(id, folder);
}
