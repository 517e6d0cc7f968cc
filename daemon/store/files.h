// The state directory: its lock, and the files that belong to each job. All of these block.
#pragma once

#include "daemon/exec/command.h"
#include "daemon/store/record.h"

// Each has a directory, in which a job's file is named by its id. Jobs that share an upload have
// hard links to it, so it lasts exactly as long as one of them does.
typedef enum {
  PLACE_INPUTS,     // The uploaded inputs.
  PLACE_PARAMETERS, // The uploaded parts that are parameters.
  PLACE_RESULTS,    // Every result and the error table.
  PLACE_WORK,       // A directory: the plan, unpacked members and shards of a job that is running.
  PLACE_COUNT
} Place;

// Locks the directory, opens the database, and removes the auxiliary jobs and the files that no job
// owns.
MUST_CHECK bool store_open(const char *directory, Error *error);
// For a runner, which has no jobs: locks the first free folder runners/HOST.N in the directory, so
// that runners can share a state directory and a restarted one finds its cache. It has only the
// scratch directory, which is emptied, and the cache.
MUST_CHECK bool store_open_scratch(const char *directory, Error *error);
void store_close(void);
// Where to make files with no name, on the store's file system.
const char *store_scratch_directory(void);
const char *store_cache_directory(void);
// The parts of it that workers use.
const WorkerFolders *store_worker_folders(void);
MUST_CHECK bool store_free_disk(uint64_t *bytes, Error *error);

MUST_CHECK const char *store_path(JobId id, Place place, Arena *arena, Error *error);
// Where the cache keeps the job's sources.
MUST_CHECK const char *store_sources_path(JobId id, Arena *arena, Error *error);
// Returns a descriptor, or -1.
MUST_CHECK int store_read(JobId id, Place place, Error *error);
// Durably makes an open file, which may have no name yet, the job's.
MUST_CHECK bool store_keep(JobId id, Place place, int file, Error *error);
// Gives the job's file a second name, `other`'s. It is not synced.
MUST_CHECK bool store_link(JobId id, JobId other, Place place, Error *error);
// Makes durable what a worker wrote at store_path.
MUST_CHECK bool store_sync(JobId id, Place place, Error *error);

// Names a file in PLACE_WORK that lasts for one request. The id is no job's, so the next start
// removes the file if the daemon dies first. Declare it as SCOPED(store_temporary_free) JobId.
MUST_CHECK bool store_temporary_name(JobId *id, Error *error);
void store_temporary_free(JobId *id);

// A failure to remove is only logged: the next start tries again.
void store_remove(JobId id, Place place);
void store_remove_sources(JobId id);
void store_remove_all(JobId id);
