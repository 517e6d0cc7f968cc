#include "analysis/input/zip_directory.h"

#include <inttypes.h>

enum { END_SIZE = 22, LONGEST_COMMENT = 65535, LOCATOR_SIZE = 20, WIDE_END_SIZE = 56 };

typedef struct {
  uint64_t entries;
  uint64_t stated_end; // Of the central directory.
  uint64_t true_end;
} Directory;

// A zip64 record and its locator come just before the usual record.
static Directory read_end(Text tail, size_t at) {
  size_t wide = at - smaller(at, LOCATOR_SIZE + WIDE_END_SIZE);
  if (text_starts_with(text_from(tail, wide), TEXT("PK\x06\x06")))
    return (Directory){number_at(tail, wide + 32, 8, false),
                       number_at(tail, wide + 40, 8, false) + number_at(tail, wide + 48, 8, false),
                       wide};
  return (Directory){number_at(tail, at + 10, 2, false),
                     number_at(tail, at + 12, 4, false) + number_at(tail, at + 16, 4, false), at};
}

bool zip_check_directory(const Source *zip, uint64_t found, Error *error) {
  uint64_t most = END_SIZE + LONGEST_COMMENT + LOCATOR_SIZE + WIDE_END_SIZE;
  uint64_t start = zip->extent.size - smaller(zip->extent.size, most);
  Source last = source_slice(zip, start, most);
  SCOPED(arena_free) Arena scratch = {0};
  Text tail;
  if (!source_map(&last, &scratch, &tail, error))
    return false;
  size_t end = tail.size;
  while (end >= END_SIZE && !text_starts_with(text_from(tail, end - END_SIZE), TEXT("PK\x05\x06")))
    end--;
  if (end < END_SIZE)
    return FAIL(error, ERROR_BAD_ARCHIVE, "the archive is cut: it has no central directory");
  Directory directory = read_end(tail, end - END_SIZE);
  if (found < directory.entries)
    return FAIL(error, ERROR_BAD_ARCHIVE,
                "the archive is damaged: its central directory lists %" PRIu64
                " members, and %" PRIu64 " were found",
                directory.entries, found);
  return directory.stated_end == start + directory.true_end ||
         FAIL(error, ERROR_BAD_ARCHIVE,
              "the archive is damaged, or is several zips joined together: its central directory "
              "does not cover all of it");
}
