// The state directory: its lock and its folders. All of these block.
#pragma once

#include "daemon/exec/command.h"

// Each has a directory, in which a job's file is named by its id. Jobs that share an upload have
// hard links to it, so it lasts exactly as long as one of them does.
typedef enum {
  FOLDER_INPUTS,     // The uploaded inputs.
  FOLDER_PARAMETERS, // The uploaded parts that are parameters.
  FOLDER_RESULTS,    // Every result and the error table.
  FOLDER_WORK,       // A directory: the plan, unpacked members and shards of a job that is running.
  FOLDER_COUNT
} StoreFolder;

const char *folder_name(StoreFolder folder);

// Locks the directory, opens the database and makes the folders.
MUST_CHECK bool store_open_directory(const Options *options, Error *error);
// For a runner, which has no jobs: locks the first free folder runners/HOST.N in the directory, so
// that runners can share a state directory and a restarted one finds its cache. It has only the
// scratch directory, which is emptied, and the cache.
MUST_CHECK bool store_open_scratch(const Options *options, Error *error);
void store_close(void);
// False under --no-sync.
bool store_syncs(void);

const char *store_folder_path(StoreFolder folder);
// Where to make files with no name, on the store's file system.
const char *store_scratch_directory(void);
const char *store_cache_directory(void);
// The parts of it that workers use.
const WorkerFolders *store_worker_folders(void);
MUST_CHECK bool store_free_disk(uint64_t *bytes, Error *error);
