#include "client/inputs.h"

#include "analysis/base/file.h"
#include "client/pack.h"

#include <stdlib.h>
#include <unistd.h>

enum { JOB_ID_SIZE = 20, CHUNK_SIZE = 64 * KIB };

bool is_reference(const Session *session, const char *word) {
  bool is_id = strlen(word) == JOB_ID_SIZE &&
               strspn(word, "0123456789abcdefghijklmnopqrstuvwxyz") == JOB_ID_SIZE;
  return !session->connection.is_private && access(word, F_OK) != 0 &&
         (is_id || text_starts_with(text_of(word), TEXT("latest:")));
}

// ---- Uploads

// It has no name, so nothing is left of it however the command ends.
static int open_scratch(Session *session, Error *error) {
  const char *folder = getenv("TMPDIR");
  int file = file_scratch(folder && *folder ? folder : "/tmp", error);
  return file_adopt(&session->arena, file, error) ? file : -1;
}

static bool add_open_file(Session *session, int file, const char *name, Parameters *form,
                          Error *error) {
  const char *path = arena_printf(&session->arena, error, "/proc/self/fd/%d", file);
  return path && ARRAY_PUSH(form, ((Parameter){"file", path, name}), error);
}

// A pipe is copied first, since a retry must send the same bytes again.
static bool upload_stream(Session *session, const char *path, Parameters *form, Error *error) {
  int stream = strcmp(path, "-") ? file_open_to_read(&session->arena, path, error) : STDIN_FILENO;
  int copy = stream >= 0 ? open_scratch(session, error) : -1;
  char chunk[CHUNK_SIZE];
  for (uint64_t offset = 0; copy >= 0;) {
    ssize_t size = read(stream, chunk, sizeof chunk);
    if (size < 0)
      return FAIL_SYSTEM(error, "cannot read %s", path);
    if (size == 0)
      return add_open_file(session, copy, "stdin", form, error);
    if (!file_write_at(copy, offset, (Text){chunk, (size_t)size}, error))
      break;
    offset += (uint64_t)size;
  }
  return false;
}

static bool upload(Session *session, BuildFiles *build, Parameters *form, Error *error) {
  if (!build_files_find(build, error))
    return false;
  if (build->given.count == 1 && build->files.count == 1 && build->sources.count == 0 &&
      strcmp(build->files.items[0].path, build->given.items[0].path) == 0) {
    const char *path = arena_string(&session->arena, text_of(build->files.items[0].path), error);
    return path &&
           ARRAY_PUSH(form, ((Parameter){"file", path, text_basename(text_of(path)).data}), error);
  }
  int file = open_scratch(session, error);
  return file >= 0 && pack_write(build, file, error) &&
         add_open_file(session, file, "build.tar.zst", form, error);
}

// ---- Reading in place

static bool link_into(const char *folder, BuildFile file, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *link = arena_printf(&arena, error, "%s/%s", folder, file.name);
  const char *parent = link ? arena_string(&arena, text_dirname(text_of(link)), error) : NULL;
  return parent && path_make_directories(parent, error) &&
         (symlink(file.path, link) == 0 || FAIL_SYSTEM(error, "cannot make the link %s", link));
}

// A link below another would be made in the user's own folder.
static bool is_within_given(const BuildFiles *build, const char *name) {
  for (size_t i = 0; i < build->given.count; i++)
    if (path_is_within(name, build->given.items[i].name))
      return true;
  return false;
}

// A job reads one folder. So this makes one of links, with a single project that is laid out as an
// upload of the same paths would be.
static const char *link_together(Session *session, const BuildFiles *build, Error *error) {
  Arena *arena = &session->arena;
  Text project = text_basename(text_of(build->base));
  const char *word = random_word(arena, error);
  const char *corpus =
      word ? arena_printf(arena, error, "%s/%s", session->daemon.folder, word) : NULL;
  const char *folder =
      corpus ? arena_printf(arena, error, "%s/%s", corpus, project.size ? project.data : "root")
             : NULL;
  for (size_t i = 0; folder && i < build->given.count; i++)
    if (!link_into(folder, build->given.items[i], error))
      return NULL;
  for (size_t i = 0; folder && i < build->sources.count; i++)
    if (!is_within_given(build, build->sources.items[i].name) &&
        !link_into(folder, build->sources.items[i], error))
      return NULL;
  return folder ? corpus : NULL;
}

static bool read_in_place(Session *session, BuildFiles *build, bool needs_sources, Parameters *form,
                          Error *error) {
  Text first = text_of(build->given.items[0].path);
  struct stat status;
  if (needs_sources && !build_files_find(build, error))
    return false;
  // Every side of a gate that is a folder is laid out alike, whether or not it has sources.
  bool is_whole = build->given.count == 1 && build->sources.count == 0 && text_is_utf8(first) &&
                  !(needs_sources && stat(first.data, &status) == 0 && S_ISDIR(status.st_mode));
  const char *corpus =
      is_whole ? arena_string(&session->arena, first, error) : link_together(session, build, error);
  return corpus && parameters_add(form, "corpus_dir", corpus, error);
}

static bool is_stream(const char *path) {
  struct stat status;
  return strcmp(path, "-") == 0 ||
         (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

bool inputs_add(Session *session, Inputs inputs, Parameters *form, Error *error) {
  for (size_t i = 0; i < inputs.count; i++) {
    const char *path = inputs.paths[i];
    if (inputs.count > 1 && (is_reference(session, path) || is_stream(path)))
      return FAIL(error, ERROR_BAD_PARAMETER, "%s is a job or a pipe, so it must be the only input",
                  path);
    if (is_reference(session, path))
      return parameters_add(form, "input", path, error);
    if (is_stream(path))
      return upload_stream(session, path, form, error);
    if (text_starts_with(text_of(path), TEXT("latest:")) && access(path, F_OK) != 0)
      return FAIL(error, ERROR_BAD_PARAMETER, "%s names a server's job; give --server URL", path);
  }
  if (inputs.count == 0) // The user's own parameters name the input.
    return true;
  SCOPED(build_files_free) BuildFiles build = {0};
  return build_files_name(&build, inputs.paths, inputs.count, error) &&
         (session->connection.is_private
              ? read_in_place(session, &build, inputs.needs_sources, form, error)
              : upload(session, &build, form, error));
}
