#include "daemon/store/expiry.h"

#include "analysis/base/clock.h"
#include "analysis/base/file.h"
#include "daemon/log.h"
#include "daemon/store/files.h"
#include "daemon/store/records.h"

#include <dirent.h>
#include <fcntl.h>

// However full the store is, a client has this long to fetch the results of its job.
enum { TIME_TO_FETCH_MS = 60000 };

static const StoreFolder lasting_folders[] = {FOLDER_INPUTS, FOLDER_PARAMETERS, FOLDER_RESULTS};

static struct {
  uint64_t bytes;
  int64_t as_of_change; // By records_change_count.
} stored = {.as_of_change = -1};

// A shared upload counts once: each of its links bears a part.
static bool measure_folder(StoreFolder folder, uint64_t *bytes, Error *error) {
  const char *path = store_folder_path(folder);
  DIR *directory = opendir(path);
  if (!directory)
    return FAIL_SYSTEM(error, "cannot read %s", path);
  int descriptor = dirfd(directory);
  for (const struct dirent *entry = NULL; descriptor >= 0 && (entry = readdir(directory));) {
    struct stat status;
    if (fstatat(descriptor, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISREG(status.st_mode))
      *bytes += file_disk_usage(&status) / larger(status.st_nlink, 1);
  }
  closedir(directory);
  return true;
}

static bool measure_if_changed(Error *error) {
  int64_t change = records_change_count();
  if (change == stored.as_of_change)
    return true;
  uint64_t bytes = 0;
  for (size_t i = 0; i < COUNT_OF(lasting_folders); i++)
    if (!measure_folder(lasting_folders[i], &bytes, error))
      return false;
  stored.bytes = bytes;
  stored.as_of_change = change;
  return true;
}

// Returns the bytes freed, which is none while another job has a link to the file.
static uint64_t remove_file(JobId id, StoreFolder folder) {
  SCOPED(arena_free) Arena arena = {0};
  Error error;
  struct stat status;
  const char *path = store_path(id, folder, &arena, &error);
  bool is_last_link = path && lstat(path, &status) == 0 && status.st_nlink == 1;
  store_remove(id, folder);
  return is_last_link ? file_disk_usage(&status) : 0;
}

static void remove_files(JobId id) {
  for (size_t i = 0; i < COUNT_OF(lasting_folders); i++) {
    uint64_t freed = remove_file(id, lasting_folders[i]);
    stored.bytes -= smaller(freed, stored.bytes);
  }
}

// What had joined a job that is gone goes first.
static bool remove_oldest(int64_t ended_before, const char *setting, bool *found, Error *error) {
  JobId id;
  if (!records_delete_orphan(&id, found, error) ||
      (!*found && !records_delete_oldest(ended_before, &id, found, error)))
    return false;
  if (!*found)
    return true;
  remove_files(id);
  log_info("removed job %s (--%s)", id.text, setting);
  return true;
}

bool expire_jobs_ended_before(int64_t time, const atomic_bool *stop, Error *error) {
  for (bool found = true; found && !*stop;)
    if (!remove_oldest(time, "max-age", &found, error))
      return false;
  return true;
}

bool expire_jobs_past_size(uint64_t limit, const atomic_bool *stop, Error *error) {
  if (!measure_if_changed(error))
    return false;
  int64_t ended_before = wall_clock_milliseconds() - TIME_TO_FETCH_MS;
  for (bool found = true; found && stored.bytes > limit && !*stop;)
    if (!remove_oldest(ended_before, "max-stored", &found, error))
      return false;
  return true;
}
