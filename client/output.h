// Where a result goes: standard output, or a file that appears whole or not at all.
#pragma once

#include "analysis/base/buffer.h"

#include <limits.h>

typedef struct {
  bool is_open;
  int file;
  const char *name;
  char temporary[PATH_MAX]; // Empty for standard output, a device or a pipe.
  uint64_t written;
  bool is_terminal;
  Buffer line; // A terminal gets whole lines, made visible.
} Output;

// Removes what was written, unless output_finish has put it in place.
void output_free(Output *output);
// NULL and "-" mean standard output.
MUST_CHECK bool output_open(Output *output, const char *path, Error *error);
MUST_CHECK bool output_write(Output *output, Text bytes, Error *error);
// False if bytes have gone where they cannot be taken back.
bool output_rewind(Output *output);
MUST_CHECK bool output_finish(Output *output, Error *error);

// Writes text that is visible already, and may have styles, to standard output.
MUST_CHECK bool print_buffer(const Buffer *buffer, Error *error);
