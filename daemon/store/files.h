// The files that belong to each job. All of these block.
#pragma once

#include "daemon/store/directory.h"
#include "daemon/store/record.h"

MUST_CHECK const char *store_path(JobId id, StoreFolder folder, Arena *arena, Error *error);
// Where the cache keeps the job's sources.
MUST_CHECK const char *store_sources_path(JobId id, Arena *arena, Error *error);
// Returns a descriptor, or -1.
MUST_CHECK int store_read(JobId id, StoreFolder folder, Error *error);
// Durably makes an open file, which may have no name yet, the job's.
MUST_CHECK bool store_keep(JobId id, StoreFolder folder, int file, Error *error);
// Gives the job's file a second name, `other`'s. It is not synced.
MUST_CHECK bool store_link(JobId id, JobId other, StoreFolder folder, Error *error);
// Makes durable what a worker wrote at store_path.
MUST_CHECK bool store_sync(JobId id, StoreFolder folder, Error *error);

// Names a file in FOLDER_WORK that the arena removes. The name is an id that no job has, so the
// next start removes the file if the daemon dies first.
MUST_CHECK const char *store_temporary_path(Arena *arena, Error *error);

// For a job that has met a full disk. It fails as ERROR_DISK_FULL until there is room, above
// `min_free`, for more than the job has ever held. Meanwhile the job's work is removed, so that
// other jobs can go on. `needed` starts as 0, and is kept from call to call.
MUST_CHECK bool store_wait_for_room(JobId id, uint64_t min_free, uint64_t *needed, Error *error);

// A failure to remove is only logged: the next start tries again.
void store_remove(JobId id, StoreFolder folder);
void store_remove_sources(JobId id);
void store_remove_all(JobId id);
