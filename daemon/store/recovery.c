#include "daemon/store/recovery.h"

#include "daemon/store/files.h"
#include "daemon/store/records.h"

#include <dirent.h>

// A death leaves files behind between storing an upload and its job, and in mid-deletion.
static bool is_orphan(JobId id, Place place) {
  SCOPED(record_free) JobRecord record = {0};
  Error error;
  if (!records_get(id, &record, &error))
    return error.code == ERROR_NOT_FOUND;
  return place == PLACE_WORK && job_state_has_ended(record.state);
}

static bool remove_orphans(Place place, Error *error) {
  DIR *directory = opendir(store_place_directory(place));
  if (!directory)
    return FAIL_SYSTEM(error, "cannot read %s", store_place_directory(place));
  for (const struct dirent *entry = NULL; (entry = readdir(directory));) {
    JobId id;
    Error not_a_job;
    if (job_id_parse(text_of(entry->d_name), &id, &not_a_job) && is_orphan(id, place))
      store_remove(id, place);
  }
  closedir(directory);
  return true;
}

bool store_recover(Error *error) {
  if (!records_delete_auxiliary(error))
    return false;
  for (Place place = 0; place < PLACE_COUNT; place++)
    if (!remove_orphans(place, error))
      return false;
  return true;
}
