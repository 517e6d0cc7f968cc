#include "daemon/store/directory.h"

#include "analysis/base/file.h"
#include "daemon/store/database.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { LOCK_TRIES = 20, LOCK_PAUSE_US = 50000 };

static const char *const folder_names[FOLDER_COUNT] = {"inputs", "parameters", "results", "work"};

static struct {
  int directory; // It holds the lock.
  const char *folders[FOLDER_COUNT];
  const char *cache;
  bool syncs;
  Arena arena;
} store = {.directory = -1};

const char *folder_name(StoreFolder folder) {
  return folder_names[folder];
}

const char *store_folder_path(StoreFolder folder) {
  return store.folders[folder];
}

const char *store_scratch_directory(void) {
  return store.folders[FOLDER_WORK];
}

const char *store_cache_directory(void) {
  return store.cache;
}

bool store_free_disk(uint64_t *bytes, Error *error) {
  return path_free_space(store_scratch_directory(), bytes, error);
}

const WorkerFolders *store_worker_folders(void) {
  static WorkerFolders folders;
  folders = (WorkerFolders){
      .readable = {store.folders[FOLDER_INPUTS], store.folders[FOLDER_PARAMETERS]},
      .writable = {store.folders[FOLDER_WORK], store.cache, store.folders[FOLDER_RESULTS]}};
  return &folders;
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

static bool has_files(const char *root, StoreFolder folder) {
  char path[PATH_MAX];
  int size = snprintf(path, sizeof path, "%s/%s", root, folder_names[folder]);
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
         !(has_files(root, FOLDER_INPUTS) || has_files(root, FOLDER_RESULTS)) ||
         FAIL(error, ERROR_STORE_DAMAGED,
              "%s has jobs' files, but their database irstatd.db is missing or empty; restore it, "
              "or use an empty directory",
              root);
}

static bool make_root(const char *directory, char root[PATH_MAX], Error *error) {
  return path_make_directories(directory, error) &&
         (realpath(directory, root) ||
          FAIL_SYSTEM(error, "cannot resolve the state directory %s", directory));
}

static const char *make_folder(const char *root, const char *name, Error *error) {
  const char *path = arena_printf(&store.arena, error, "%s/%s", root, name);
  return path && path_make_directories(path, error) ? path : NULL;
}

// Uploads and results are written to files with no name, which are then linked into their folders.
// Some file systems can do neither. A full disk proves nothing, and must not prevent a start.
static bool check_file_system(StoreFolder folder, Error *error) {
  const char *path = arena_printf(&store.arena, error, "%s/.probe", store.folders[folder]);
  if (!path)
    return false;
  (void)unlink(path);
  SCOPED(file_close) int file = file_scratch(store_scratch_directory(), error);
  bool works = file >= 0 && file_link(file, path, error);
  (void)unlink(path);
  return works || error->code == ERROR_DISK_FULL ||
         FAIL_WITHIN(error, "the state directory must be writable, and on one file system that has "
                            "O_TMPFILE and hard links");
}

// Eviction removes any file that it finds, so the cache is never the very folder that a user names.
static bool open_cache(const char *root, const Options *options, Error *error) {
  if (!options->cache_home)
    return (store.cache = make_folder(root, "cache", error));
  char home[PATH_MAX];
  struct stat cache, state;
  if (!make_root(options->cache_home, home, error) ||
      !(store.cache = make_folder(home, "irstatd-cache", error)))
    return false;
  if (stat(store.cache, &cache) != 0 || stat(root, &state) != 0)
    return FAIL_SYSTEM(error, "cache-home: %s", home);
  return cache.st_dev == state.st_dev ||
         FAIL(error, ERROR_BAD_PARAMETER,
              "cache-home: %s is not on the file system of the state directory", home);
}

bool store_syncs(void) {
  return store.syncs;
}

bool store_open_directory(const Options *options, Error *error) {
  char root[PATH_MAX];
  store.syncs = !options->no_sync;
  if (!make_root(options->state_dir, root, error))
    return false;
  const char *database = arena_printf(&store.arena, error, "%s/irstatd.db", root);
  if (!database || !lock_directory(root, LOCK_TRIES, error) ||
      !check_database_not_lost(root, database, error) ||
      !database_open(database, store.syncs, error))
    return false;
  for (StoreFolder folder = 0; folder < FOLDER_COUNT; folder++) {
    store.folders[folder] = make_folder(root, folder_names[folder], error);
    if (!store.folders[folder])
      return false;
  }
  for (StoreFolder folder = 0; folder < FOLDER_COUNT; folder++)
    if (!check_file_system(folder, error))
      return false;
  if (!open_cache(root, options, error))
    return false;
  return !store.syncs || fsync(store.directory) == 0 ||
         FAIL_SYSTEM(error, "cannot write %s to disk", root);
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

bool store_open_scratch(const Options *options, Error *error) {
  char root[PATH_MAX];
  const char **work = &store.folders[FOLDER_WORK];
  return lock_runner_folder(options->state_dir, root, error) &&
         (*work = make_folder(root, folder_names[FOLDER_WORK], error)) &&
         path_remove_tree(*work, error) && path_make_directories(*work, error) &&
         open_cache(root, options, error);
}

void store_close(void) {
  database_close();
  file_close(&store.directory);
  arena_free(&store.arena);
}
