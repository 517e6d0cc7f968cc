#include "analysis/input/loading.h"

#include "analysis/base/file.h"
#include "analysis/input/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// Up to this size, a copy into warm memory costs less than making and removing a mapping.
enum { COPY_LIMIT = 64 * 1024 };

// The buffer of the last small extent, kept so that the next one faults in no new pages.
static void *_Atomic spare_buffer;

static void keep_spare(void *buffer) {
  free(atomic_exchange(&spare_buffer, buffer));
}

static bool copy_source(const Source *source, Arena *arena, Text *bytes, Error *error) {
  char *buffer = atomic_exchange(&spare_buffer, NULL);
  if (!buffer && !(buffer = malloc(COPY_LIMIT)))
    return FAIL_MEMORY(error);
  *bytes = (Text){buffer, source->extent.size};
  return arena_adopt(arena, buffer, keep_spare, error) &&
         file_read_at(source->file, source->extent.offset, buffer, bytes->size, error);
}

// Maps the pages for less than their faults would cost. It is only a hint. Linux maps a page's
// neighbours with it, so one page of each group is enough; asking for all has it visit each again.
static void populate(Text bytes) {
  enum { GROUP_SIZE = 64 * 1024 };
  size_t lead = (uintptr_t)bytes.data % (size_t)getpagesize();
  for (size_t offset = 0; offset < bytes.size; offset += GROUP_SIZE)
    (void)madvise((char *)bytes.data - lead + offset, 1, MADV_POPULATE_READ);
}

static bool changed(Error *error) {
  return FAIL(error, ERROR_CORPUS_CHANGED, "the file has changed since the job listed it");
}

// A link may have taken the place of a directory since the path was checked. A stamp covers the
// inode, which gives that away; without one, no link is followed.
static int open_path(const Extent *extent) {
  const int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY;
  if (extent->stamp)
    return open(extent->path, flags);
  const char *name = NULL;
  SCOPED(file_close) int directory = file_open_parent(extent->path, &name);
  return directory < 0 ? -1 : openat(directory, name, flags);
}

static bool open_extent(const Extent *extent, int *file, Error *error) {
  *file = open_path(extent);
  if (*file < 0 && extent->stamp && (errno == ENOENT || errno == ENOTDIR || errno == ELOOP))
    return changed(error);
  struct stat status;
  if (*file < 0 || fstat(*file, &status) != 0)
    return FAIL_SYSTEM(error, "cannot open the file");
  if (extent->stamp && extent->stamp != stamp_of(&status))
    return changed(error);
  uint64_t size = (uint64_t)status.st_size;
  return (extent->offset <= size && extent->size <= size - extent->offset) ||
         FAIL(error, ERROR_STORE_DAMAGED, "the stored file is shorter than it was");
}

// The bytes from `begin` up to `end` are the ones that are sure to be read.
static bool load(const Extent *extent, uint64_t begin, uint64_t end, Arena *arena, Text *bytes,
                 Error *error) {
  SCOPED(file_close) int file = -1;
  if (!open_extent(extent, &file, error))
    return false;
  Source source = {file, .extent = *extent};
  if (extent->size <= COPY_LIMIT)
    return copy_source(&source, arena, bytes, error);
  if (!source_map(&source, arena, bytes, error))
    return false;
  populate(text_slice(*bytes, begin, end));
  return true;
}

bool extent_load(const Extent *extent, Arena *arena, Text *bytes, Error *error) {
  return load(extent, 0, extent->size, arena, bytes, error);
}

static struct {
  uint64_t place[2]; // The file's stamp, and the page's offset in it.
  Page page;
  Arena arena;
} last;

void loading_forget_page(void) {
  arena_free(&last.arena);
  memset(&last, 0, sizeof last);
}

static bool load_page(const Unit *unit, Error *error) {
  SCOPED(file_close) int file = -1;
  struct stat status;
  if (!open_extent(&unit->stream, &file, error))
    return false;
  if (fstat(file, &status) != 0)
    return FAIL_SYSTEM(error, "cannot open the file");
  uint64_t place[] = {stamp_of(&status), unit->stream.offset};
  if (memcmp(place, last.place, sizeof place) == 0)
    return true;
  loading_forget_page();
  Text bytes;
  if (!source_map(&(Source){file, .extent = unit->stream}, &last.arena, &bytes, error) ||
      !page_take(&bytes, &last.page, error) ||
      !page_decode(&last.page, unit->paged->coding, &last.arena, error))
    return false;
  memcpy(last.place, place, sizeof place);
  return true;
}

static bool load_paged(const Unit *unit, Input *input, Error *error) {
  const PagedValue *paged = unit->paged;
  if (!load_page(unit, error))
    return false;
  if (!last.page.values || paged->index >= last.page.value_count)
    return changed(error);
  Text value = last.page.values[paged->index];
  input->stream = text_slice(text_from(value, paged->offset), 0, paged->size);
  input->companion =
      text_slice(text_from(value, paged->companion_offset), 0, paged->companion_size);
  return input->end <= input->stream.size || changed(error);
}

bool unit_load(const Unit *unit, Arena *arena, Input *input, Error *error) {
  if (unit->failure)
    return error_check(unit->failure, error);
  *input = (Input){.kind = unit->kind,
                   .project = text_of(unit->project),
                   .module = text_of(unit->module),
                   .begin = unit->begin,
                   .end = unit->end,
                   .lines_before = unit->lines_before,
                   .companion = TEXT("")};
  if (unit->provenance)
    input->provenance = *unit->provenance;
  if (unit->paged)
    return load_paged(unit, input, error);
  return load(&unit->stream, unit->begin, unit->end, arena, &input->stream, error) &&
         (!unit->companion || extent_load(unit->companion, arena, &input->companion, error));
}
