#include "daemon/store/files.h"

#include "analysis/base/file.h"
#include "daemon/log.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

const char *store_path(JobId id, Place place, Arena *arena, Error *error) {
  return arena_printf(arena, error, "%s/%s", store_place_directory(place), id.text);
}

const char *store_sources_path(JobId id, Arena *arena, Error *error) {
  return arena_printf(arena, error, "%s/%s.sources", store_cache_directory(), id.text);
}

int store_read(JobId id, Place place, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *path = store_path(id, place, &arena, error);
  int file = path ? open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW) : -1;
  if (path && file < 0)
    FAIL_SYSTEM(error, "cannot open the %s of job %s", place_name(place), id.text);
  return file;
}

static bool sync_with_directory(int file, Place place, Error *error) {
  SCOPED(file_close)
  int directory = open(store_place_directory(place), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  return (directory >= 0 && fsync(file) == 0 && fsync(directory) == 0) ||
         FAIL_SYSTEM(error, "cannot write the job's %s to disk", place_name(place));
}

bool store_keep(JobId id, Place place, int file, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *path = store_path(id, place, &arena, error);
  return path && file_link(file, path, error) && sync_with_directory(file, place, error);
}

bool store_link(JobId id, JobId other, Place place, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  SCOPED(file_close) int file = store_read(id, place, error);
  const char *path = file >= 0 ? store_path(other, place, &arena, error) : NULL;
  return path && file_link(file, path, error);
}

bool store_sync(JobId id, Place place, Error *error) {
  SCOPED(file_close) int file = store_read(id, place, error);
  return file >= 0 && sync_with_directory(file, place, error);
}

void store_remove(JobId id, Place place) {
  SCOPED(arena_free) Arena arena = {0};
  Error error;
  const char *path = store_path(id, place, &arena, &error);
  if (!path || !store_remove_tree(path, &error))
    log_warning("%s", error.message);
}

bool store_temporary_name(JobId *id, Error *error) {
  return job_id_generate(id, error);
}

void store_temporary_free(JobId *id) {
  if (*id->text)
    store_remove(*id, PLACE_WORK);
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
  for (Place place = 0; place < PLACE_COUNT; place++)
    store_remove(id, place);
}
