#include "daemon/store/query_spill.h"

#include "analysis/base/file.h"

#include <sqlite3.h>
#include <unistd.h>

typedef struct {
  sqlite3_vfs base;
  const char *directory;
  Error *failure;
} Spill;

typedef struct {
  sqlite3_file base;
  int file;
  uint64_t size;
  Error *failure;
} SpillFile;

static int close_file(sqlite3_file *base) {
  file_close(&((SpillFile *)base)->file);
  return SQLITE_OK;
}

static int read_file(sqlite3_file *base, void *bytes, int wanted, sqlite3_int64 offset) {
  SpillFile *spill = (SpillFile *)base;
  size_t size = smaller((size_t)wanted, spill->size - smaller((uint64_t)offset, spill->size));
  if (!file_read_at(spill->file, (uint64_t)offset, bytes, size, spill->failure))
    return SQLITE_IOERR_READ;
  memset((char *)bytes + size, 0, (size_t)wanted - size);
  return size == (size_t)wanted ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int write_file(sqlite3_file *base, const void *bytes, int size, sqlite3_int64 offset) {
  SpillFile *spill = (SpillFile *)base;
  if (!file_write_at(spill->file, (uint64_t)offset, (Text){bytes, (size_t)size}, spill->failure))
    return SQLITE_IOERR_WRITE;
  spill->size = larger(spill->size, (uint64_t)(offset + size));
  return SQLITE_OK;
}

static int truncate_file(sqlite3_file *base, sqlite3_int64 size) {
  SpillFile *spill = (SpillFile *)base;
  if (ftruncate(spill->file, size) != 0) {
    FAIL_SYSTEM(spill->failure, "cannot shorten a scratch file");
    return SQLITE_IOERR_TRUNCATE;
  }
  spill->size = (uint64_t)size;
  return SQLITE_OK;
}

static int measure_file(sqlite3_file *base, sqlite3_int64 *size) {
  *size = (sqlite3_int64)((SpillFile *)base)->size;
  return SQLITE_OK;
}

// Nobody else sees the file and it does not outlive a crash, so it needs no lock and no sync.
static int do_nothing(UNUSED sqlite3_file *base, UNUSED int level) {
  return SQLITE_OK;
}

static int report_no_lock(UNUSED sqlite3_file *base, int *locked) {
  *locked = 0;
  return SQLITE_OK;
}

static int decline_control(UNUSED sqlite3_file *base, UNUSED int request, UNUSED void *argument) {
  return SQLITE_NOTFOUND;
}

static int report_no_traits(UNUSED sqlite3_file *base) {
  return 0;
}

static const sqlite3_io_methods spill_methods = {
    .iVersion = 1,
    .xClose = close_file,
    .xRead = read_file,
    .xWrite = write_file,
    .xTruncate = truncate_file,
    .xSync = do_nothing,
    .xFileSize = measure_file,
    .xLock = do_nothing,
    .xUnlock = do_nothing,
    .xCheckReservedLock = report_no_lock,
    .xFileControl = decline_control,
    .xDeviceCharacteristics = report_no_traits,
};

static int open_file(sqlite3_vfs *vfs, UNUSED const char *name, sqlite3_file *base, int flags,
                     int *granted) {
  Spill *spill = (Spill *)vfs;
  int file = file_scratch(spill->directory, spill->failure);
  *(SpillFile *)base = (SpillFile){{file < 0 ? NULL : &spill_methods}, file, 0, spill->failure};
  if (granted)
    *granted = flags;
  return file < 0 ? SQLITE_CANTOPEN : SQLITE_OK;
}

static void unregister(void *vfs) {
  sqlite3_vfs_unregister(vfs);
}

const char *query_spill_register(const char *directory, Error *sticky, Arena *arena, Error *error) {
  Spill *spill = ARENA_NEW(arena, Spill, 1, error);
  const char *name = spill ? arena_printf(arena, error, "spill-%p", (void *)spill) : NULL;
  if (!name)
    return NULL;
  // The methods that take paths or tell the time are never reached from a database in memory.
  *spill =
      (Spill){{.iVersion = 1, .szOsFile = sizeof(SpillFile), .zName = name, .xOpen = open_file},
              directory,
              sticky};
  if (sqlite3_vfs_register(&spill->base, false) != SQLITE_OK) {
    FAIL(error, ERROR_INTERNAL, "SQLite cannot start");
    return NULL;
  }
  return arena_adopt(arena, spill, unregister, error) ? name : NULL;
}
