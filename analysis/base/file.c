#include "analysis/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

void file_close(int *file) {
  if (*file >= 0)
    close(file_take(file));
}

int file_open_to_read(Arena *arena, const char *path, Error *error) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    FAIL_SYSTEM(error, "cannot read %s", path);
  return file_adopt(arena, file, error) ? file : -1;
}

bool file_size(int file, uint64_t *size, Error *error) {
  struct stat status;
  if (fstat(file, &status) != 0)
    return FAIL_SYSTEM(error, "cannot measure a file");
  *size = (uint64_t)status.st_size;
  return true;
}

bool file_read_at(int file, uint64_t offset, void *bytes, size_t size, Error *error) {
  for (size_t done = 0; done < size;) {
    ssize_t count = pread(file, (char *)bytes + done, size - done, (off_t)(offset + done));
    if (count == 0)
      return FAIL(error, ERROR_IO, "the file ends early, at byte %" PRIu64, offset + done);
    if (count < 0 && errno != EINTR)
      return FAIL_SYSTEM(error, "cannot read");
    done += count > 0 ? (size_t)count : 0;
  }
  return true;
}

bool file_write_at(int file, uint64_t offset, Text bytes, Error *error) {
  for (size_t done = 0; done < bytes.size;) {
    ssize_t count = pwrite(file, bytes.data + done, bytes.size - done, (off_t)(offset + done));
    if (count < 0 && errno != EINTR)
      return FAIL_SYSTEM(error, "cannot write");
    done += count > 0 ? (size_t)count : 0;
  }
  return true;
}

int file_scratch(const char *directory, Error *error) {
  int file = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (file < 0)
    FAIL_SYSTEM(error, "cannot make a scratch file in %s", directory);
  return file;
}

int file_open_parent(const char *path, const char **name) {
  int directory = open("/", O_PATH | O_CLOEXEC);
  *name = path + 1;
  for (const char *slash; directory >= 0 && (slash = strchr(*name, '/')); *name = slash + 1) {
    char part[NAME_MAX + 2]; // A name that is too long stays so when it is cut.
    (void)snprintf(part, sizeof part, "%.*s", (int)(slash - *name), *name);
    SCOPED(file_close) int parent = directory;
    directory = openat(parent, part, O_PATH | O_CLOEXEC | O_NOFOLLOW | O_DIRECTORY);
  }
  return directory;
}

bool file_link(int file, const char *path, Error *error) {
  char open_file[32];
  (void)snprintf(open_file, sizeof open_file, "/proc/self/fd/%d", file);
  return linkat(AT_FDCWD, open_file, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0 ||
         FAIL_SYSTEM(error, "cannot make %s", path);
}

bool path_free_space(const char *path, uint64_t *bytes, Error *error) {
  struct statvfs disk;
  if (statvfs(path, &disk) != 0)
    return FAIL_SYSTEM(error, "cannot tell the free space in %s", path);
  *bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
  return true;
}

bool path_is_within(const char *path, const char *directory) {
  size_t size = strlen(directory);
  return strncmp(path, directory, size) == 0 &&
         (path[size] == '\0' || path[size] == '/' || strcmp(directory, "/") == 0);
}

static void close_adopted(void *file) {
  file_close(file);
}

bool file_adopt(Arena *arena, int file, Error *error) {
  int *kept = file < 0 ? NULL : ARENA_NEW(arena, int, 1, error);
  if (!kept) {
    file_close(&file);
    return false;
  }
  *kept = file;
  return arena_adopt(arena, kept, close_adopted, error);
}

bool path_make_directories(const char *path, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  for (size_t size = 1; size <= strlen(path); size++) {
    if (path[size] != '/' && path[size] != '\0')
      continue;
    const char *prefix = arena_string(&arena, (Text){path, size}, error);
    if (!prefix)
      return false;
    if (mkdir(prefix, S_IRWXU) != 0 && errno != EEXIST)
      return FAIL_SYSTEM(error, "cannot make the directory %s", prefix);
  }
  return true;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
                        UNUSED struct FTW *position) {
  return remove(path);
}

bool path_remove_tree(const char *path, Error *error) {
  return nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT ||
         FAIL_SYSTEM(error, "cannot remove %s", path);
}
