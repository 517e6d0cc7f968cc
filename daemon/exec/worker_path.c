#include "daemon/exec/worker_path.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool is_in(const char *base, const char *folder, char path[static PATH_MAX]) {
  char candidate[PATH_MAX];
  int size = snprintf(candidate, sizeof candidate, "%s/%s/irstat-worker", base, folder);
  return size > 0 && size < PATH_MAX && access(candidate, F_OK) == 0 && realpath(candidate, path);
}

// The build tree comes first, then the installed tree, which may have been staged or moved. The
// configured folder is for a bindir that is a symbolic link, from which ".." leads elsewhere.
bool worker_path_find(char path[static PATH_MAX], Error *error) {
  char self[PATH_MAX];
  if (!realpath("/proc/self/exe", self))
    return FAIL_SYSTEM(error, "cannot find the daemon's own program");
  const char *home = dirname(self);
  return is_in(home, ".", path) || is_in(home, worker_folder_from_daemon, path) ||
         is_in("", worker_folder, path) ||
         FAIL(error, ERROR_IO, "cannot find irstat-worker in %s, %s/%s or %s", home, home,
              worker_folder_from_daemon, worker_folder);
}
