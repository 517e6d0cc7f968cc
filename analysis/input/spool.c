#include "analysis/input/spool.h"

#include "analysis/base/file.h"

#include <fcntl.h>
#include <inttypes.h>

enum { MOST_SPARE_ROOM = 64 * MIB };

static bool open_spool(Walk *walk, Error *error) {
  if (walk->spool < 0)
    walk->spool = open(walk->request->spool_path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  return walk->spool >= 0 || FAIL_SYSTEM(error, "cannot make the file for unpacked members");
}

// Besides --min-free-disk, it spares as much again as it has unpacked, up to a limit. That room is
// for the jobs that come meanwhile, and for workers that write between this check and the next.
static bool write_with_room(Walk *walk, uint64_t offset, Text chunk, Error *error) {
  if (offset + chunk.size > walk->spool_room) {
    uint64_t available = 0;
    uint64_t least = walk->request->min_free_disk + CONTENT_HEAD_SIZE;
    if (!path_free_space(walk->request->spool_path, &available, error))
      return false;
    // If the disk is too full even without this input, the job waits. Otherwise it fails.
    if (available < least + smaller(offset, MOST_SPARE_ROOM))
      return FAIL(error, available + offset < least ? ERROR_DISK_FULL : ERROR_UNPACK_LIMIT,
                  "the disk has no room to unpack more than %" PRIu64
                  " bytes of the input, and must keep %" PRIu64 " free (min-free-disk)",
                  offset, walk->request->min_free_disk);
    walk->spool_room = offset + CONTENT_HEAD_SIZE;
  }
  return file_write_at(walk->spool, offset, chunk, error);
}

bool spool_write(Walk *walk, uint64_t offset, Text bytes, Error *error) {
  return open_spool(walk, error) && write_with_room(walk, walk->spool_size + offset, bytes, error);
}

Source spool_pending(const Walk *walk, uint64_t size) {
  return (Source){walk->spool, .extent = {walk->request->spool_path, 0, walk->spool_size, size}};
}

void spool_keep(Walk *walk, uint64_t size) {
  walk->spool_size += size;
}
