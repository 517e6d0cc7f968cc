// Landlock: which files a worker may open, and whom it may signal.
#include "analysis/base/file.h"
#include "analysis/worker/sandbox_layers.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/landlock.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

// The kernel that runs us may be newer than the headers that built us, so these are spelled out.
enum { ABI_TRUNCATE = 3, ABI_SCOPES = 6 };
enum { ACCESS_OF_FIRST_ABI = (1 << 13) - 1, ACCESS_TRUNCATE = 1 << 14, SCOPE_SIGNAL = 1 << 1 };

typedef struct {
  uint64_t handled_access_fs;
  uint64_t handled_access_net;
  uint64_t scoped;
} RulesetAttributes;

enum {
  ACCESS_READ = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR,
  ACCESS_CREATE = LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_TRUNCATE,
  // No symbolic links or FIFOs, which could mislead or stall the daemon when it opens a result.
  ACCESS_WRITE = ACCESS_READ | ACCESS_CREATE | LANDLOCK_ACCESS_FS_MAKE_DIR |
                 LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR,
};

typedef struct {
  int file;
  uint64_t handled;
} Ruleset;

// A path that is gone or out of reach gets no rule: that fails the jobs that need it, and no other.
static bool allow(Ruleset ruleset, const char *path, uint64_t access, Error *error) {
  SCOPED(file_close) int file = open(path, O_PATH | O_CLOEXEC);
  if (file < 0 && (errno == ENOENT || errno == ENOTDIR || errno == EACCES))
    return true;
  struct landlock_path_beneath_attr rule = {access & ruleset.handled, file};
  return (file >= 0 && syscall(SYS_landlock_add_rule, ruleset.file, LANDLOCK_RULE_PATH_BENEATH,
                               &rule, 0) == 0) ||
         FAIL_SYSTEM(error, "cannot let the sandbox reach %s", path);
}

static bool allow_grants(Ruleset ruleset, char *const *grants, Error *error) {
  for (; grants[0]; grants += 2) {
    bool writable = strcmp(grants[0], "--write") == 0;
    if (!grants[1] || (!writable && strcmp(grants[0], "--read") != 0))
      return FAIL(error, ERROR_INTERNAL, "'%s' is not --read DIR or --write DIR", grants[0]);
    if (!allow(ruleset, grants[1], writable ? ACCESS_WRITE : ACCESS_READ, error))
      return false;
  }
  return true;
}

// It lists threads and mappings, reads symbols, and makes a report file for each process.
static bool allow_sanitizer(Ruleset ruleset, const char *report_path, Error *error) {
  char report[PATH_MAX];
  (void)snprintf(report, sizeof report, "%s", report_path);
  return allow(ruleset, "/proc", ACCESS_READ, error) &&
         allow(ruleset, "/usr", ACCESS_READ, error) &&
         allow(ruleset, "/proc/self/exe", LANDLOCK_ACCESS_FS_READ_FILE, error) &&
         (!*report || allow(ruleset, dirname(report), ACCESS_CREATE, error));
}

bool sandbox_restrict_files(char *const *grants, const char *report_path, LandlockCover *cover,
                            Error *error) {
  long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
  *cover = (LandlockCover){abi > 0, abi >= ABI_TRUNCATE, abi >= ABI_SCOPES};
  if (!cover->files)
    return true;
  RulesetAttributes attributes = {.handled_access_fs = ACCESS_OF_FIRST_ABI |
                                                       (cover->truncation ? ACCESS_TRUNCATE : 0),
                                  .scoped = cover->signals ? SCOPE_SIGNAL : 0};
  SCOPED(file_close)
  int file = (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
  if (file < 0)
    return FAIL_SYSTEM(error, "cannot make Landlock rules");
  Ruleset ruleset = {file, attributes.handled_access_fs};
  // libarchive needs the C.UTF-8 locale for members' names.
  return allow_grants(ruleset, grants, error) &&
         allow(ruleset, "/usr/lib/locale", ACCESS_READ, error) &&
         (!report_path || allow_sanitizer(ruleset, report_path, error)) &&
         (syscall(SYS_landlock_restrict_self, file, 0) == 0 ||
          FAIL_SYSTEM(error, "cannot apply the Landlock rules"));
}
