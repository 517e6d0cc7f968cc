#include "daemon/store/recovery.h"

#include "daemon/store/files.h"
#include "daemon/store/records.h"

#include <dirent.h>

// A death leaves files behind between storing an upload and its job, and in mid-deletion.
static bool is_orphan(JobId id, StoreFolder folder) {
  SCOPED(record_free) JobRecord record = {0};
  Error error;
  if (!records_get(id, &record, &error))
    return error.code == ERROR_NOT_FOUND;
  return folder == FOLDER_WORK && job_state_has_ended(record.state);
}

static bool remove_orphans(StoreFolder folder, Error *error) {
  DIR *directory = opendir(store_folder_path(folder));
  if (!directory)
    return FAIL_SYSTEM(error, "cannot read %s", store_folder_path(folder));
  for (const struct dirent *entry = NULL; (entry = readdir(directory));) {
    JobId id;
    Error not_a_job;
    if (job_id_parse(text_of(entry->d_name), &id, &not_a_job) && is_orphan(id, folder))
      store_remove(id, folder);
  }
  closedir(directory);
  return true;
}

bool store_recover(Error *error) {
  for (StoreFolder folder = 0; folder < FOLDER_COUNT; folder++)
    if (!remove_orphans(folder, error))
      return false;
  return true;
}
