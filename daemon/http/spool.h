// Appends an upload to a file with no name, and keeps the disk from filling. It blocks.
#pragma once

#include "daemon/http/server.h"

typedef struct {
  const ServerSettings *settings;
  Body *body;       // Holds the file and its size.
  uint64_t flushed; // The bytes before this are on their way to the disk.
} Spool;

// ERROR_DISK_FULL unless `size` more bytes would leave the minimum free.
MUST_CHECK bool spool_check_room(const Spool *spool, uint64_t size, Error *error);
MUST_CHECK bool spool_open(Spool *spool, Error *error);
MUST_CHECK bool spool_append(Spool *spool, Text bytes, Error *error);
