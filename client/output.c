#include "client/output.h"

#include "analysis/base/file.h"
#include "client/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void output_free(Output *output) {
  if (*output->temporary)
    (void)unlink(output->temporary);
  if (output->is_open && output->file != STDOUT_FILENO)
    file_close(&output->file);
  buffer_free(&output->line);
  *output = (Output){0};
}

static int open_beside(const char *path, char temporary[static PATH_MAX]) {
  Text folder = text_slice(text_of(path), 0, strlen(path) - text_basename(text_of(path)).size);
  if (snprintf(temporary, PATH_MAX, "%.*s.irstat-XXXXXX", (int)folder.size, folder.data) >=
      PATH_MAX) {
    errno = ENAMETOOLONG;
    return -1;
  }
  mode_t mask = umask(0);
  umask(mask);
  int file = mkostemp(temporary, O_CLOEXEC);
  if (file >= 0)
    (void)fchmod(file, 0666 & ~mask); // A file system with no modes refuses, which does no harm.
  return file;
}

bool output_open(Output *output, const char *path, Error *error) {
  struct stat status;
  *output = (Output){.file = STDOUT_FILENO, .name = "standard output"};
  if (path && strcmp(path, "-") != 0) {
    output->name = path;
    // A rename would put a file in the place of a link, a pipe or a device.
    bool is_special = lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
    output->file = is_special ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)
                              : open_beside(path, output->temporary);
  }
  if (output->file < 0) {
    *output->temporary = '\0';
    return FAIL_SYSTEM(error, "cannot write %s", path);
  }
  output->is_open = true;
  output->is_terminal = isatty(output->file);
  return true;
}

static bool write_all(int file, const char *name, Text bytes, Error *error) {
  progress_clear();
  while (bytes.size > 0) {
    ssize_t written = write(file, bytes.data, bytes.size);
    if (written < 0 && errno == EPIPE)
      note_closed_pipe();
    if (!check_not_interrupted(error))
      return false;
    if (written < 0)
      return FAIL_SYSTEM(error, "cannot write %s", name);
    bytes = text_from(bytes, (size_t)written);
  }
  return true;
}

// Shows the first `size` bytes of what is held back for the terminal.
static bool show(Output *output, size_t size, Error *error) {
  SCOPED(buffer_free) Buffer visible = {0};
  Text held = buffer_text(&output->line);
  append_visible(&visible, text_slice(held, 0, size), "\n\t");
  if (size > 0)
    memmove(output->line.data, held.data + size, output->line.size -= size);
  return buffer_check(&output->line, error) && buffer_check(&visible, error) &&
         write_all(output->file, output->name, buffer_text(&visible), error);
}

bool output_write(Output *output, Text bytes, Error *error) {
  output->written += bytes.size;
  if (!output->is_terminal)
    return write_all(output->file, output->name, bytes, error);
  buffer_append(&output->line, bytes);
  Text held = buffer_text(&output->line);
  const char *last_break = memrchr(held.data, '\n', held.size);
  return show(output, last_break ? (size_t)(last_break - held.data) + 1 : 0, error);
}

bool output_rewind(Output *output) {
  if (*output->temporary && ftruncate(output->file, 0) == 0 &&
      lseek(output->file, 0, SEEK_SET) == 0)
    output->written = 0;
  return output->written == 0;
}

bool output_finish(Output *output, Error *error) {
  if (output->is_terminal && output->line.size > 0 && !output_write(output, TEXT("\n"), error))
    return false;
  if (*output->temporary &&
      (close(file_take(&output->file)) != 0 || rename(output->temporary, output->name) != 0))
    return FAIL_SYSTEM(error, "cannot write %s", output->name);
  *output->temporary = '\0';
  return true;
}

bool print_buffer(const Buffer *buffer, Error *error) {
  return buffer_check(buffer, error) &&
         write_all(STDOUT_FILENO, "standard output", buffer_text(buffer), error);
}
