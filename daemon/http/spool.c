#include "daemon/http/spool.h"

#include "analysis/base/file.h"

#include <fcntl.h>
#include <inttypes.h>

enum { FLUSH_INTERVAL = 8 * MIB, MAX_UNWRITTEN = 64 * MIB };

bool spool_check_room(const Spool *spool, uint64_t size, Error *error) {
  uint64_t available = 0;
  if (!path_free_space(spool->settings->spool_directory, &available, error))
    return false;
  return (available >= size && available - size >= spool->settings->min_free_disk) ||
         FAIL(error, ERROR_DISK_FULL,
              "the disk has %" PRIu64 " bytes free, and must keep %" PRIu64
              " (min-free-disk) after the upload",
              available, spool->settings->min_free_disk);
}

bool spool_open(Spool *spool, Error *error) {
  spool->body->spool = file_scratch(spool->settings->spool_directory, error);
  return spool->body->spool >= 0;
}

// Starts writing what is new and waits for what is old, so that the final fsync has little to do.
static bool flush(Spool *spool, Error *error) {
  int file = spool->body->spool;
  off_t size = (off_t)spool->body->spool_size;
  if (sync_file_range(file, (off_t)spool->flushed, 0, SYNC_FILE_RANGE_WRITE) != 0 ||
      (size > MAX_UNWRITTEN &&
       sync_file_range(file, 0, size - MAX_UNWRITTEN, SYNC_FILE_RANGE_WAIT_BEFORE) != 0))
    return FAIL_SYSTEM(error, "cannot write the upload to the disk");
  spool->flushed = spool->body->spool_size;
  return true;
}

bool spool_append(Spool *spool, Text bytes, Error *error) {
  Body *body = spool->body;
  if (!file_write_at(body->spool, body->spool_size, bytes, error))
    return FAIL_WITHIN(error, "storing the upload");
  body->spool_size += bytes.size;
  return body->spool_size - spool->flushed < FLUSH_INTERVAL ||
         (flush(spool, error) && spool_check_room(spool, 0, error));
}
