#include "daemon/jobs/corpus_path.h"

#include "analysis/base/file.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>

static bool is_below_a_root(const char *resolved, const Options *options) {
  for (size_t i = 0; i < options->corpus_roots.count; i++)
    if (path_is_within(resolved, options->corpus_roots.items[i]))
      return true;
  return false;
}

// Whether the longest part of the path that exists is below a root.
static bool starts_below_a_root(const char *given, const Options *options) {
  char prefix[PATH_MAX];
  char resolved[PATH_MAX];
  (void)snprintf(prefix, sizeof prefix, "%s", given);
  char *parent = prefix;
  struct stat status;
  while (lstat(parent, &status) != 0 && strcmp(parent, "/") != 0)
    parent = dirname(parent);
  return realpath(parent, resolved) && is_below_a_root(resolved, options);
}

bool corpus_path_resolve(const char *parameter, const char *given, const Options *options,
                         CorpusPath *path, Error *error) {
  if (options->corpus_roots.count == 0)
    return FAIL(error, ERROR_OUTSIDE_ROOTS,
                "%s: the daemon has no --corpus-root, so it reads nothing on its disk", parameter);
  if (given[0] != '/')
    return FAIL(error, ERROR_BAD_PARAMETER, "%s: '%.*s' is not an absolute path", parameter,
                TEXT_ARGS(text_of(given)));
  bool exists = realpath(given, path->resolved) && stat(path->resolved, &path->status) == 0;
  const char *cause = strerrordesc_np(errno);
  if (exists ? !is_below_a_root(path->resolved, options) : !starts_below_a_root(given, options))
    return FAIL(error, ERROR_OUTSIDE_ROOTS, "%s: '%.*s' is not below a corpus root (--corpus-root)",
                parameter, TEXT_ARGS(text_of(given)));
  return exists || FAIL(error, ERROR_BAD_PARAMETER, "%s: '%.*s': %s", parameter,
                        TEXT_ARGS(text_of(given)), cause);
}
