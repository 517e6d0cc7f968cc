// Files that are compiled into the daemon. To add one, add it to embedded_files in a Makefile.am.
// Those in handlers/page are found by themselves.
#pragma once

#include "daemon/http/request.h"

typedef struct {
  const char *name; // Its path from the top of the source or build tree.
  size_t size;
  const unsigned char *bytes;
} EmbeddedFile;

// Made by handlers/embed. The last has no name.
extern const EmbeddedFile embedded_files[];

// Both fail as not found for an unknown name.
MUST_CHECK bool embedded_find(const char *name, Text *bytes, Error *error);
MUST_CHECK bool reply_embedded(Request *request, const char *name, const char *content_type,
                               Error *error);
