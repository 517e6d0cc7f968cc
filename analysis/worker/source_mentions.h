// The paths that a job's stored remarks and loops name.
#pragma once

#include "analysis/base/buffer.h"
#include "analysis/base/interner.h"
#include "analysis/base/json.h"

// What one module says of one path.
typedef struct {
  Text project;
  Text module;
  Text file;
  int64_t remarks;
  int64_t loops;
  uint64_t last_line;
  bool has_hotness;
  uint64_t hotness;
} NamedFile;

typedef struct {
  ARRAY(NamedFile) files; // In order of first appearance.
  Interner keys;
  Buffer key;
} NamedFiles;

void named_files_free(NamedFiles *named);
// Reads the tables that the task gives as "remarks" and "loops". Either may be absent.
MUST_CHECK bool named_files_read(const json_t *task, Arena *arena, NamedFiles *named, Error *error);
