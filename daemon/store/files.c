#include "daemon/store/files.h"

#include "analysis/base/file.h"
#include "daemon/log.h"
#include "daemon/store/database.h"
#include "daemon/store/records.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { PRIVATE_DIRECTORY = 0700, LOCK_TRIES = 20, LOCK_PAUSE_US = 50000 };

static const char *const place_names[PLACE_COUNT] = {"inputs", "parameters", "results", "work"};

static struct {
  int directory; // It holds the lock.
  const char *places[PLACE_COUNT];
  const char *cache;
  Arena arena;
} store = {.directory = -1};

const char *store_scratch_directory(void) {
  return store.places[PLACE_WORK];
}

const char *store_cache_directory(void) {
  return store.cache;
}

bool store_free_disk(uint64_t *bytes, Error *error) {
  struct statvfs disk;
  if (statvfs(store_scratch_directory(), &disk) != 0)
    return FAIL_SYSTEM(error, "cannot measure the free disk");
  *bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
  return true;
}

const WorkerFolders *store_worker_folders(void) {
  static WorkerFolders folders;
  folders = (WorkerFolders){
      .readable = {store.places[PLACE_INPUTS], store.places[PLACE_PARAMETERS]},
      .writable = {store.places[PLACE_WORK], store.cache, store.places[PLACE_RESULTS]}};
  return &folders;
}

const char *store_path(JobId id, Place place, Arena *arena, Error *error) {
  return arena_printf(arena, error, "%s/%s", store.places[place], id.text);
}

const char *store_sources_path(JobId id, Arena *arena, Error *error) {
  return arena_printf(arena, error, "%s/%s.sources", store.cache, id.text);
}

int store_read(JobId id, Place place, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *path = store_path(id, place, &arena, error);
  int file = path ? open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW) : -1;
  if (path && file < 0)
    FAIL_SYSTEM(error, "cannot open the %s of job %s", place_names[place], id.text);
  return file;
}

static bool sync_with_directory(int file, Place place, Error *error) {
  SCOPED(file_close) int directory = open(store.places[place], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  return (directory >= 0 && fsync(file) == 0 && fsync(directory) == 0) ||
         FAIL_SYSTEM(error, "cannot write the job's %s to disk", place_names[place]);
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

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
                        UNUSED struct FTW *position) {
  return remove(path);
}

static bool remove_tree(const char *path, Error *error) {
  return nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT ||
         FAIL_SYSTEM(error, "cannot remove %s", path);
}

void store_remove(JobId id, Place place) {
  SCOPED(arena_free) Arena arena = {0};
  Error error;
  const char *path = store_path(id, place, &arena, &error);
  if (!path || !remove_tree(path, &error))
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

// A death leaves files behind between storing an upload and its job, and in mid-deletion.
static bool is_orphan(JobId id, Place place) {
  SCOPED(record_free) JobRecord record = {0};
  Error error;
  if (!records_get(id, &record, &error))
    return error.code == ERROR_NOT_FOUND;
  return place == PLACE_WORK && job_state_has_ended(record.state);
}

static bool remove_orphans(Place place, Error *error) {
  DIR *directory = opendir(store.places[place]);
  if (!directory)
    return FAIL_SYSTEM(error, "cannot read %s", store.places[place]);
  for (const struct dirent *entry = NULL; (entry = readdir(directory));) {
    JobId id;
    Error not_a_job;
    if (job_id_parse(text_of(entry->d_name), &id, &not_a_job) && is_orphan(id, place))
      store_remove(id, place);
  }
  closedir(directory);
  return true;
}

static bool make_directories(const char *path, Error *error) {
  for (size_t size = 1; size <= strlen(path); size++) {
    if (path[size] != '/' && path[size] != '\0')
      continue;
    const char *prefix = arena_string(&store.arena, (Text){path, size}, error);
    if (!prefix)
      return false;
    if (mkdir(prefix, PRIVATE_DIRECTORY) != 0 && errno != EEXIST)
      return FAIL_SYSTEM(error, "cannot make the directory %s", prefix);
  }
  return true;
}

// A daemon that was just killed may hold the lock for a moment longer.
static bool lock_directory(const char *path, int tries, Error *error) {
  file_close(&store.directory);
  store.directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (store.directory < 0)
    return FAIL_SYSTEM(error, "cannot open the state directory %s", path);
  for (int i = 0; i < tries; i++) {
    if (i > 0)
      usleep(LOCK_PAUSE_US);
    if (flock(store.directory, LOCK_EX | LOCK_NB) == 0)
      return true;
    if (errno != EWOULDBLOCK)
      return FAIL_SYSTEM(error, "cannot lock the state directory %s", path);
  }
  return FAIL(error, ERROR_UNAVAILABLE, "another irstatd is already using the state directory %s",
              path);
}

static bool has_files(const char *root, Place place) {
  char path[PATH_MAX];
  int size = snprintf(path, sizeof path, "%s/%s", root, place_names[place]);
  DIR *directory = size < PATH_MAX ? opendir(path) : NULL;
  if (!directory)
    return false;
  const struct dirent *entry = NULL;
  while ((entry = readdir(directory)) && entry->d_name[0] == '.') {
  }
  bool found = entry != NULL;
  closedir(directory);
  return found;
}

// Under a new database every job's files would be orphans, and be removed.
static bool check_database_not_lost(const char *root, const char *database, Error *error) {
  struct stat status;
  return (stat(database, &status) == 0 && status.st_size > 0) ||
         !(has_files(root, PLACE_INPUTS) || has_files(root, PLACE_RESULTS)) ||
         FAIL(error, ERROR_STORE_DAMAGED,
              "%s has jobs' files, but their database irstatd.db is missing or empty; restore it, "
              "or use an empty directory",
              root);
}

static bool make_root(const char *directory, char root[PATH_MAX], Error *error) {
  return make_directories(directory, error) &&
         (realpath(directory, root) ||
          FAIL_SYSTEM(error, "cannot resolve the state directory %s", directory));
}

static const char *make_folder(const char *root, const char *name, Error *error) {
  const char *path = arena_printf(&store.arena, error, "%s/%s", root, name);
  return path && make_directories(path, error) ? path : NULL;
}

bool store_open(const char *directory, Error *error) {
  char root[PATH_MAX];
  if (!make_root(directory, root, error))
    return false;
  const char *database = arena_printf(&store.arena, error, "%s/irstatd.db", root);
  if (!database || !lock_directory(root, LOCK_TRIES, error) ||
      !check_database_not_lost(root, database, error) || !database_open(database, error) ||
      !records_delete_auxiliary(error))
    return false;
  for (Place place = 0; place < PLACE_COUNT; place++) {
    store.places[place] = make_folder(root, place_names[place], error);
    if (!store.places[place] || !remove_orphans(place, error))
      return false;
  }
  if (!(store.cache = make_folder(root, "cache", error)))
    return false;
  return fsync(store.directory) == 0 || FAIL_SYSTEM(error, "cannot write %s to disk", root);
}

// The name has the host in it because machines may share a home, but not its locks.
static bool lock_runner_folder(const char *directory, char root[PATH_MAX], Error *error) {
  struct utsname machine;
  if (uname(&machine) != 0)
    return FAIL_SYSTEM(error, "cannot read the host's name");
  for (unsigned number = 1;; number++) {
    const char *folder =
        arena_printf(&store.arena, error, "%s/runners/%s.%u", directory, machine.nodename, number);
    if (!folder || !make_root(folder, root, error))
      return false;
    if (lock_directory(root, 1, error))
      return true;
    if (error->code != ERROR_UNAVAILABLE)
      return false;
  }
}

bool store_open_scratch(const char *directory, Error *error) {
  char root[PATH_MAX];
  const char **work = &store.places[PLACE_WORK];
  return lock_runner_folder(directory, root, error) &&
         (*work = make_folder(root, place_names[PLACE_WORK], error)) && remove_tree(*work, error) &&
         make_directories(*work, error) && (store.cache = make_folder(root, "cache", error));
}

void store_close(void) {
  database_close();
  file_close(&store.directory);
  arena_free(&store.arena);
}
