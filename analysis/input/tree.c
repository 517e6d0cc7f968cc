#include "analysis/input/tree.h"

#include "analysis/base/file.h"
#include "analysis/input/contents.h"
#include "analysis/input/description.h"
#include "analysis/input/node.h"
#include "analysis/input/unpacking.h"

#include <dirent.h>
#include <sys/types.h>
#include <xxhash.h>

typedef struct {
  const char *name;
  unsigned char type;
  bool is_project;
} Entry;

typedef struct Directory {
  Walk *walk;
  const struct Directory *parent;
  Node node;
  const char *name; // Within the project.
  ARRAY(Entry) entries;
  bool is_described;
  Arena arena;
} Directory;

static void directory_free(Directory *directory) {
  array_free(&directory->entries);
  arena_free(&directory->arena);
}

static int compare_entries(const void *a, const void *b) {
  return strcmp(((const Entry *)a)->name, ((const Entry *)b)->name);
}

static bool add_entry(Directory *directory, const struct dirent64 *found, Error *error) {
  if (strcmp(found->d_name, ".") == 0 || strcmp(found->d_name, "..") == 0)
    return true;
  directory->is_described |= strcmp(found->d_name, DESCRIPTION_NAME) == 0;
  Entry entry = {.name = arena_string(&directory->arena, text_of(found->d_name), error),
                 .type = found->d_type};
  return entry.name && ARRAY_PUSH(&directory->entries, entry, error);
}

static bool read_entries(Directory *directory, Error *error) {
  enum { BATCH_SIZE = 4096 };
  char *batch = ARENA_NEW(&directory->arena, char, BATCH_SIZE, error);
  if (!batch)
    return false;
  for (ssize_t size; (size = getdents64(directory->node.source.file, batch, BATCH_SIZE)) != 0;) {
    if (size < 0)
      return FAIL_SYSTEM(error, "cannot read the directory");
    for (ssize_t at = 0; at < size;) {
      const struct dirent64 *found = (const struct dirent64 *)(batch + at);
      if (!add_entry(directory, found, error))
        return false;
      at += found->d_reclen;
    }
  }
  ARRAY_SORT(&directory->entries, compare_entries);
  return true;
}

static bool open_listed(const void *context, const char *path, Arena *arena, Source *source,
                        Error *error) {
  const Directory *directory = context;
  Node node;
  if (!node_open_below(directory->walk, &directory->node, path, arena, &node, error))
    return false;
  *source = node.source;
  return !node.is_directory || FAIL(error, ERROR_WRONG_KIND, "it is a directory");
}

static bool list_described_directory(const Directory *directory, Error *error) {
  Folder folder = {.name = directory->name, .open = open_listed, .context = directory};
  return list_described(directory->walk, &folder, error);
}

static bool check_cycle(const Directory *parent, const Node *target, Error *error) {
  for (const Directory *above = parent; above; above = above->parent)
    if (path_is_within(above->node.source.extent.path, target->source.extent.path))
      return FAIL(error, ERROR_OUTSIDE_ROOTS, "it is a symlink to a directory that holds it");
  return true;
}

// What symlinks lead to by several ways is listed under the first, so that nothing counts twice
// and links to links cannot multiply. A source file may be asked for by any of its names, so in a
// search for those it is the links to directories that are each followed once.
static bool note_visit(const Directory *parent, const Entry *entry, const Node *node,
                       Arena *scratch, bool *is_first, Error *error) {
  Walk *walk = parent->walk;
  const char *path = node->source.extent.path;
  *is_first = walk->request->source_names && !(node->is_directory && node->is_linked);
  if (*is_first)
    return true;
  if (walk->request->source_names &&
      !(path = path_join(scratch, parent->node.source.extent.path, text_of(entry->name), error)))
    return false;
  XXH128_hash_t hash = XXH3_128bits(path, strlen(path));
  size_t known = walk->visited.keys.count;
  size_t number = 0;
  if (!interner_add(&walk->visited, KEY_OF(hash), &number, error))
    return false;
  *is_first = number == known;
  return true;
}

static bool list_entry(const Directory *parent, const Entry *entry, Error *error);

static bool list_directory(const Directory *parent, const Node *node, const char *name,
                           Error *error) {
  SCOPED(directory_free)
  Directory directory = {.walk = parent->walk, .parent = parent, .node = *node, .name = name};
  if (!read_entries(&directory, error))
    return false;
  if (directory.is_described)
    return list_described_directory(&directory, error);
  for (size_t i = 0; i < directory.entries.count; i++)
    if (!list_entry(&directory, &directory.entries.items[i], error))
      return false;
  return true;
}

static bool open_and_list(const Directory *parent, const Entry *entry, const char *name,
                          Arena *scratch, Error *error) {
  Node node;
  bool is_first = false;
  if (!node_open(parent->walk, &parent->node, entry->name, entry->type, scratch, &node, error) ||
      (node.is_directory && node.is_linked && !check_cycle(parent, &node, error)) ||
      !note_visit(parent, entry, &node, scratch, &is_first, error))
    return false;
  Place place = {.name = name, .is_project = entry->is_project};
  if (!is_first)
    return walk_skip(parent->walk, &place, CONTENT_SYMLINK,
                     "through a symlink, it is the same as one that is listed under another name",
                     error);
  return node.is_directory ? list_directory(parent, &node, entry->is_project ? "" : name, error)
                           : list_file(parent->walk, &place, &node.source, error);
}

static bool list_entry(const Directory *parent, const Entry *entry, Error *error) {
  SCOPED(arena_free) Arena scratch = {0};
  const char *name = path_join(&scratch, parent->name, text_of(entry->name), error);
  if (!name)
    return false;
  if (open_and_list(parent, entry, name, &scratch, error))
    return true;
  Place place = {.name = name};
  if (error->code == ERROR_OUTSIDE_ROOTS || error->code == ERROR_WRONG_KIND)
    return walk_skip_and_warn(parent->walk, &place,
                              error->code == ERROR_WRONG_KIND ? CONTENT_UNKNOWN : CONTENT_SYMLINK,
                              error->message, error);
  return walk_fail(parent->walk, &place, error);
}

// What cannot be opened is taken for a loose file, and is reported when those are listed.
static bool is_project(const Directory *top, const Entry *entry) {
  if (entry->type == DT_DIR)
    return true;
  SCOPED(arena_free) Arena scratch = {0};
  Error error;
  Node node;
  walk_progress(top->walk, entry->name);
  if (!node_open(top->walk, &top->node, entry->name, entry->type, &scratch, &node, &error))
    return false;
  if (node.is_directory)
    return true;
  Window window;
  window_open(&window, &node.source);
  Content content;
  if (!window_content(&window, &content, &error))
    return false;
  bool is_archive = content_is_archive(content);
  return content == CONTENT_COMPRESSED
             ? holds_archive(top->walk, &node.source, &is_archive, &error) && is_archive
             : is_archive;
}

bool project_is_asked_for(Walk *walk, const char *project) {
  const char *filter = walk->request->project_filter;
  bool passes = !filter || strstr(project, filter);
  walk->listing->filtered_projects += !passes;
  return passes;
}

static bool has_room(const ListingRequest *request, uint64_t projects) {
  return request->max_projects == 0 || projects < request->max_projects;
}

// The loose files take a place among the projects only if an input is among them.
static bool list_loose_files(const Directory *top, uint64_t *projects, Error *error) {
  Walk *walk = top->walk;
  walk->project = walk->listing->own_project;
  if (!project_is_asked_for(walk, walk->project) || !has_room(walk->request, *projects))
    return true;
  size_t before = walk->listing->units.count;
  bool has_namesake = false;
  for (size_t i = 0; i < top->entries.count; i++) {
    const Entry *entry = &top->entries.items[i];
    if (entry->is_project)
      has_namesake |= strcmp(entry->name, walk->project) == 0;
    else if (!list_entry(top, entry, error))
      return false;
  }
  walk->listing->has_namesake = has_namesake;
  *projects += walk->listing->units.count > before && !has_namesake;
  return true;
}

static bool list_projects(Directory *top, Error *error) {
  Walk *walk = top->walk;
  for (size_t i = 0; i < top->entries.count; i++)
    top->entries.items[i].is_project = is_project(top, &top->entries.items[i]);
  uint64_t projects = 0;
  bool loose_files_wait = true;
  for (size_t i = 0; i < top->entries.count; i++) {
    const Entry *entry = &top->entries.items[i];
    if (loose_files_wait && strcmp(walk->listing->own_project, entry->name) <= 0) {
      loose_files_wait = false;
      if (!list_loose_files(top, &projects, error))
        return false;
    }
    if (!entry->is_project || !project_is_asked_for(walk, entry->name) ||
        !has_room(walk->request, projects))
      continue;
    projects++;
    walk->project = arena_string(&walk->listing->arena, text_of(entry->name), error);
    if (!walk->project || !list_entry(top, entry, error))
      return false;
  }
  return !loose_files_wait || list_loose_files(top, &projects, error);
}

bool list_corpus(Walk *walk, Error *error) {
  const char *path = walk->request->corpus_dir;
  SCOPED(directory_free) Directory top = {.walk = walk, .name = ""};
  if (!node_open_resolved(walk, path, &top.arena, &top.node, error) ||
      (top.node.is_directory && !read_entries(&top, error)))
    return FAIL_WITHIN(error, "corpus_dir %s", path);
  walk->project = arena_string(&walk->listing->arena, text_basename(text_of(path)), error);
  walk->listing->own_project = walk->project;
  if (!walk->project)
    return false;
  if (top.node.is_directory && !top.is_described)
    return list_projects(&top, error);
  if (!project_is_asked_for(walk, walk->project))
    return true;
  if (top.is_described)
    return list_described_directory(&top, error);
  Place place = {.name = walk->project, .role = ROLE_ONLY, .is_project = true};
  return list_file(walk, &place, &top.node.source, error);
}
