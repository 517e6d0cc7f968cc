// The profile's name.
#include "analysis/runtime/internal.h"

// Both are noted at the start, as the program may change its directory and its environment.
static char start_directory[PATH_MAX];
static char path_pattern[PATH_MAX];
static int start_error;

void path_start(void) {
  const char *given = secure_getenv("IRSTAT_PROFILE");
  if (!given || !*given)
    given = "irstat-%p.prof";
  if (snprintf(path_pattern, PATH_MAX, "%s", given) >= PATH_MAX)
    start_error = ENAMETOOLONG;
  else if (*given != '/' && !getcwd(start_directory, PATH_MAX))
    start_error = errno;
}

// False if the path is full.
static bool path_append(char path[PATH_MAX], const char *piece, size_t size) {
  size_t used = strlen(path);
  if (size >= PATH_MAX - used)
    return false;
  *(char *)mempcpy(path + used, piece, size) = '\0';
  return true;
}

int path_make(char path[PATH_MAX], pid_t pid, bool is_child) {
  char suffix[32];
  size_t suffix_size = (size_t)snprintf(suffix, sizeof suffix, ".%ld", (long)pid);
  *path = '\0';
  bool fits = !*start_directory || (path_append(path, start_directory, strlen(start_directory)) &&
                                    path_append(path, "/", 1));
  const char *rest = path_pattern;
  for (const char *mark; fits && (mark = strstr(rest, "%p")); rest = mark + 2)
    fits = path_append(path, rest, (size_t)(mark - rest)) &&
           path_append(path, suffix + 1, suffix_size - 1);
  fits = fits && path_append(path, rest, strlen(rest));
  if (is_child && rest == path_pattern && strcmp(path, "/dev/null") != 0)
    fits = fits && path_append(path, suffix, suffix_size);
  if (start_error)
    return start_error;
  return fits ? 0 : ENAMETOOLONG;
}
