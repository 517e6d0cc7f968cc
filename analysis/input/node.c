#include "analysis/input/node.h"

#include "analysis/base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>

static bool unreadable(Error *error) {
  error_set_system(error, "cannot open it");
  if (error->code == ERROR_IO)
    error->code = ERROR_MISSING_INPUT;
  return false;
}

static bool not_regular(Error *error) {
  return FAIL(error, ERROR_WRONG_KIND, "it is not a regular file or a directory");
}

static bool note_change(Walk *walk, const char *path, const struct stat *status, Error *error) {
  uint64_t changed =
      (uint64_t)status->st_ctim.tv_sec * 1000000000 + (uint64_t)status->st_ctim.tv_nsec;
  walk->listing->newest_change = larger(walk->listing->newest_change, changed);
  uint64_t since = walk->request->unchanged_since;
  return since == 0 || changed <= since ||
         FAIL(error, ERROR_CORPUS_CHANGED, "%s has changed since the earlier job read it", path);
}

static bool find_type(int directory, const char *name, unsigned char *type, Error *error) {
  struct stat status;
  if (*type != DT_UNKNOWN)
    return true;
  if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
    return unreadable(error);
  *type = IFTODT(status.st_mode);
  return true;
}

static void close_node(void *file) {
  file_close(file);
}

static bool open_unlinked(Walk *walk, int directory, const char *name, unsigned char type,
                          const char *path, Arena *arena, Node *node, Error *error) {
  if (type != DT_REG && type != DT_DIR)
    return not_regular(error);
  if (strlen(path) >= PATH_MAX)
    return FAIL(error, ERROR_MISSING_INPUT, "its path is longer than %d bytes", PATH_MAX - 1);
  int *file = ARENA_NEW(arena, int, 1, error);
  if (!file)
    return false;
  *file = openat(directory, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
  if (*file < 0)
    return unreadable(error);
  if (!arena_adopt(arena, file, close_node, error))
    return false;
  struct stat status;
  if (fstat(*file, &status) != 0)
    return unreadable(error);
  if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
    return not_regular(error);
  *node = (Node){.source = {*file, {path, stamp_of(&status), 0, (uint64_t)status.st_size}},
                 .is_directory = S_ISDIR(status.st_mode)};
  return note_change(walk, path, &status, error);
}

static bool is_below_root(const ListingRequest *request, const char *path) {
  for (size_t i = 0; i < request->corpus_root_count; i++)
    if (path_is_within(path, request->corpus_roots[i]))
      return true;
  return false;
}

bool node_open_resolved(Walk *walk, const char *path, Arena *arena, Node *node, Error *error) {
  if (!is_below_root(walk->request, path))
    return FAIL(error, ERROR_OUTSIDE_ROOTS, "it is not below a corpus root");
  const char *name = NULL;
  SCOPED(file_close) int directory = file_open_parent(path, &name);
  if (directory < 0)
    return unreadable(error);
  const char *last = *name ? name : ".";
  unsigned char type = DT_UNKNOWN;
  return find_type(directory, last, &type, error) &&
         open_unlinked(walk, directory, last, type, path, arena, node, error);
}

// One message serves both cases, so that a link cannot be used to learn what exists elsewhere.
static bool follow_link(Walk *walk, const char *link, Arena *arena, Node *node, Error *error) {
  char *target = realpath(link, NULL);
  if (target && !arena_adopt(arena, target, free, error))
    return false;
  if (!target || !is_below_root(walk->request, target))
    return FAIL(error, ERROR_OUTSIDE_ROOTS, "it is a symlink to nothing below a corpus root");
  if (!node_open_resolved(walk, target, arena, node, error))
    return false;
  node->is_linked = true;
  return true;
}

bool node_open(Walk *walk, const Node *directory, const char *name, unsigned char type,
               Arena *arena, Node *node, Error *error) {
  int file = directory->source.file;
  const char *path = path_join(arena, directory->source.extent.path, text_of(name), error);
  if (!path || !find_type(file, name, &type, error))
    return false;
  return type == DT_LNK ? follow_link(walk, path, arena, node, error)
                        : open_unlinked(walk, file, name, type, path, arena, node, error);
}

bool node_open_below(Walk *walk, const Node *directory, const char *path, Arena *arena, Node *node,
                     Error *error) {
  *node = *directory;
  Text rest = text_of(path);
  for (Text name; text_next(&rest, '/', &name);) {
    Node parent = *node;
    if (!arena_keep(arena, &name, error) ||
        !node_open(walk, &parent, name.data, DT_UNKNOWN, arena, node, error))
      return false;
  }
  return true;
}
