#include "client/build_files.h"

#include "analysis/base/file.h"
#include "analysis/read/dataset.h"
#include "analysis/read/kind.h"
#include "analysis/read/promise.h"
#include "analysis/read/remark.h"
#include "client/terminal.h"

#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void build_files_free(BuildFiles *build) {
  array_free(&build->given);
  array_free(&build->files);
  array_free(&build->sources);
  arena_free(&build->arena);
}

// ---- Names

// A link keeps its own name, as `build` does when it leads to a scratch disk.
static const char *absolute_path(const char *given, Arena *arena, Error *error) {
  Text path = text_of(given);
  while (path.size > 1 && text_ends_with(path, TEXT("/")))
    path.size--;
  Text last = text_basename(path);
  if (text_is(last, ".") || text_is(last, ".."))
    last.size = 0;
  const char *rest = arena_printf(arena, error, "%.*s.", (int)(path.size - last.size), path.data);
  char resolved[PATH_MAX];
  if (!rest)
    return NULL;
  if (access(given, R_OK) != 0 || !realpath(last.size ? rest : given, resolved)) {
    FAIL_SYSTEM(error, "cannot read %s", given);
    return NULL;
  }
  return arena_printf(arena, error, "%s%s%.*s", resolved, last.size && resolved[1] ? "/" : "",
                      (int)last.size, last.data);
}

static bool holds_all(const BuildFiles *build, const char *folder) {
  for (size_t i = 0; i < build->given.count; i++) {
    const char *path = build->given.items[i].path;
    if (!path_is_within(path, folder) || strcmp(path, folder) == 0)
      return false;
  }
  return true;
}

static bool choose_base(BuildFiles *build, Error *error) {
  char folder[PATH_MAX];
  if (!getcwd(folder, sizeof folder) || !holds_all(build, folder))
    (void)snprintf(folder, sizeof folder, "%s", build->given.items[0].path);
  while (!holds_all(build, folder)) {
    if (!folder[1])
      return FAIL(error, ERROR_BAD_PARAMETER, "/ is too much to read; name a folder below it");
    folder[larger(text_dirname(text_of(folder)).size, 1)] = '\0';
  }
  return (build->base = arena_string(&build->arena, text_of(folder), error));
}

static const char *below_base(const BuildFiles *build, const char *path) {
  return path + strlen(build->base) + (build->base[1] != '\0');
}

static bool lies_in(const BuildFileList *list, size_t count, const char *path) {
  for (size_t i = 0; i < count; i++)
    if (path_is_within(path, list->items[i].path))
      return true;
  return false;
}

static int compare_paths(const void *a, const void *b) {
  return strcmp(((const BuildFile *)a)->path, ((const BuildFile *)b)->path);
}

bool build_files_name(BuildFiles *build, const char *const *paths, size_t count, Error *error) {
  BuildFileList *given = &build->given;
  for (size_t i = 0; i < count; i++) {
    BuildFile file = {.path = absolute_path(paths[i], &build->arena, error)};
    if (!file.path || !ARRAY_PUSH(given, file, error))
      return false;
  }
  ARRAY_SORT(given, compare_paths);
  if (!choose_base(build, error))
    return false;
  given->count = 0;
  for (size_t i = 0; i < count; i++) {
    const char *path = given->items[i].path;
    if (!lies_in(given, given->count, path))
      given->items[given->count++] = (BuildFile){path, below_base(build, path), 0};
  }
  return true;
}

// ---- Sources

typedef struct {
  BuildFiles *build;
  Interner met;      // The real path of each file and folder.
  Interner named;    // The paths in the current remark file.
  Interner resolved; // The sources that were taken or passed over.
  size_t stale;
} Search;

static void search_free(Search *search) {
  interner_free(&search->met);
  interner_free(&search->named);
  interner_free(&search->resolved);
}

static bool add_once(Interner *set, Text key, bool *is_new, Error *error) {
  size_t before = set->keys.count;
  size_t number = 0;
  *is_new = false;
  if (!interner_add(set, key, &number, error))
    return false;
  *is_new = number == before;
  return true;
}

// Remarks can name any file, so only what looks like the project's own code is taken.
static bool is_source(const char *path) {
  static const char *const endings[] = {
      "c",   "h",   "cc",  "cpp", "cxx", "c++", "C",  "hh", "hpp", "hxx",   "H",    "cppm", "inc",
      "inl", "ipp", "tcc", "tpp", "def", "m",   "mm", "cu", "cuh", "hip",   "cl",   "rs",   "zig",
      "d",   "f",   "f90", "F",   "F90", "jl",  "y",  "l",  "ll",  "swift", "ispc", NULL};
  const char *dot = strrchr(path, '.');
  return dot && text_is_among(text_of(dot + 1), endings) && !path_is_within(path, "/usr/include") &&
         !path_is_within(path, "/usr/lib") && !path_is_within(path, "/usr/local/include");
}

// The compiler's folder is not recorded. It is usually the remark file's or one above it.
static bool resolve_source(const char *remarks, const char *named, char resolved[static PATH_MAX]) {
  char candidate[PATH_MAX];
  for (Text folder = text_of(remarks); *named != '/' && (folder = text_dirname(folder)).size;)
    if (snprintf(candidate, PATH_MAX, "%.*s/%s", (int)folder.size, folder.data, named) < PATH_MAX &&
        realpath(candidate, resolved))
      return true;
  return realpath(named, resolved);
}

// A source that has changed since it was compiled would mislead the gate and the page.
static bool take_source(Search *search, const FTSENT *remarks, const char *named, Error *error) {
  BuildFiles *build = search->build;
  char path[PATH_MAX];
  struct stat status;
  bool is_new = false;
  if (!resolve_source(remarks->fts_path, named, path) || !is_source(path) ||
      stat(path, &status) != 0 || !S_ISREG(status.st_mode) || access(path, R_OK) != 0)
    return true;
  if (!add_once(&search->resolved, text_of(path), &is_new, error))
    return false;
  const struct timespec *edited = &status.st_mtim, *compiled = &remarks->fts_statp->st_mtim;
  bool is_stale = edited->tv_sec != compiled->tv_sec ? edited->tv_sec > compiled->tv_sec
                                                     : edited->tv_nsec > compiled->tv_nsec;
  search->stale += is_new && is_stale;
  if (!is_new || is_stale)
    return true;
  BuildFile source = {arena_string(&build->arena, text_of(path), error), NULL,
                      (uint64_t)status.st_size};
  if (!source.path)
    return false;
  source.name = path_is_within(path, build->base)
                    ? below_base(build, source.path)
                    : arena_printf(&build->arena, error, "_sources%s", path);
  return source.name && ARRAY_PUSH(&build->sources, source, error);
}

static bool on_remark(void *context, const Remark *remark, Error *error) {
  size_t number = 0;
  return !remark->location.present ||
         interner_add(&((Search *)context)->named, remark->location.file, &number, error);
}

// The daemon reports damage, when it reads the same file.
static void on_damage(UNUSED void *context, UNUSED const Error *damage) {}

static void on_warning(UNUSED void *context, UNUSED const char *warning) {}

static bool take_sources(Search *search, const FTSENT *entry, Input remarks, Error *error) {
  RemarkSink sink = {on_remark, on_damage, on_warning, search, .ignores_arguments = true};
  interner_free(&search->named);
  bool is_read = remarks.kind == KIND_YAML_REMARKS ? remark_yaml_read(&remarks, &sink, error)
                                                   : remark_bitstream_read(&remarks, &sink, error);
  if (!is_read && error->code == ERROR_MEMORY_LIMIT)
    return false;
  for (size_t i = 0; i < search->named.keys.count; i++)
    if (!take_source(search, entry, search->named.keys.items[i].data, error))
      return false;
  return true;
}

// ---- Files

// A file that should be read and cannot be, such as a zeroed a.bc, goes along to be reported.
static bool is_wanted(Text name, Content content) {
  return !content_is_meaningless(content) || promise_of(name, ANY_KIND) ||
         text_is(name, DESCRIPTION_NAME) || text_is(name, MANIFEST_NAME) ||
         text_is(name, LICENSES_NAME) ||
         (text_ends_with(name, TEXT(".cmd")) && !text_starts_with(name, TEXT(".")));
}

static bool take_bytes(Search *search, const FTSENT *entry, Text bytes, Error *error) {
  BuildFiles *build = search->build;
  Content content = content_of(text_slice(bytes, 0, CONTENT_HEAD_SIZE));
  if (entry->fts_level > 0 && !is_wanted(text_of(entry->fts_name), content)) {
    build->skipped++;
    return true;
  }
  const char *path = arena_string(&build->arena, text_of(entry->fts_path), error);
  if (!path ||
      !ARRAY_PUSH(&build->files, ((BuildFile){path, below_base(build, path), bytes.size}), error))
    return false;
  Input input = {.kind = content_kind(content), .stream = bytes, .end = bytes.size};
  return (input.kind != KIND_YAML_REMARKS && input.kind != KIND_BITSTREAM_REMARKS) ||
         take_sources(search, entry, input, error);
}

static bool take_file(Search *search, const FTSENT *entry, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  size_t size = (size_t)entry->fts_statp->st_size;
  int file = file_open_to_read(&arena, entry->fts_path, error);
  if (file < 0 || size == 0)
    return file >= 0 && take_bytes(search, entry, TEXT(""), error);
  void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
  if (bytes == MAP_FAILED)
    return FAIL_SYSTEM(error, "cannot read %s", entry->fts_path);
  bool is_taken = take_bytes(search, entry, (Text){bytes, size}, error);
  munmap(bytes, size);
  return is_taken;
}

static bool visit(Search *search, FTS *walk, FTSENT *entry, Error *error) {
  if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS) {
    errno = entry->fts_errno;
    return FAIL_SYSTEM(error, "cannot read %s", entry->fts_path);
  }
  if (entry->fts_info == FTS_SLNONE && promise_of(text_of(entry->fts_name), ANY_KIND))
    say("warning: %s is a link that leads nowhere", entry->fts_path);
  if (entry->fts_info != FTS_D && entry->fts_info != FTS_F)
    return true;
  // Links may lead to a file by several ways, as to libz.so.1.3. Hard links are separate inputs.
  char real[PATH_MAX];
  bool is_new = false;
  if (!realpath(entry->fts_path, real))
    return FAIL_SYSTEM(error, "cannot read %s", entry->fts_path);
  if (!add_once(&search->met, text_of(real), &is_new, error))
    return false;
  if (entry->fts_info == FTS_F)
    return !is_new || take_file(search, entry, error);
  return (is_new && strcmp(entry->fts_name, ".git") != 0) || fts_set(walk, entry, FTS_SKIP) == 0 ||
         FAIL_SYSTEM(error, "cannot pass over %s", entry->fts_path);
}

static int compare_entries(const FTSENT **a, const FTSENT **b) {
  return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool search_below(Search *search, const char *path, Error *error) {
  char *roots[] = {(char *)path, NULL};
  FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, compare_entries);
  if (!walk)
    return FAIL_SYSTEM(error, "cannot read %s", path);
  bool is_well = true;
  for (FTSENT *entry = NULL; is_well && (entry = fts_read(walk));) {
    progress_show((Progress){"Finding the build's files", .seconds_left = -1});
    is_well = check_not_interrupted(error) && visit(search, walk, entry, error);
  }
  is_well = is_well && (errno == 0 || FAIL_SYSTEM(error, "cannot read %s", path));
  (void)fts_close(walk); // It has only read.
  return is_well;
}

bool build_files_find(BuildFiles *build, Error *error) {
  SCOPED(search_free) Search search = {.build = build};
  for (size_t i = 0; i < build->given.count; i++)
    if (!search_below(&search, build->given.items[i].path, error))
      return false;
  if (search.stale)
    say("warning: %zu source%s changed since %s was compiled, and %s not used", search.stale,
        search.stale == 1 ? " has" : "s have", build->given.items[0].name,
        search.stale == 1 ? "is" : "are");
  return true;
}
