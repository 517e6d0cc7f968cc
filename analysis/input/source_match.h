// Tells which of a job's files a remark's path means. Paths are only compared, never opened.
// docs/sources.md states the rules.
#pragma once

#include "analysis/input/listing.h"

typedef struct {
  Text path; // Within the upload or corpus_dir.
  const Unit *unit;
} Candidate;

// A path as the remarks of one module give it.
typedef struct {
  Text module;     // Within the upload or corpus_dir.
  Text path;       // From source_path_normalize.
  bool is_foreign; // It is a system header or the like, so only all of it tells which file it is.

  // The outcome. With no file, it is missing or ambiguous.
  const Candidate *file;
  bool is_ambiguous;
  uint64_t fit; // How well the best file fits; 0 if none does.
} Mention;

// With forward slashes, and with no empty, "." or inner ".." component. "C:\a" becomes "/C:/a".
MUST_CHECK bool source_path_normalize(Text path, Arena *arena, Text *normal, Error *error);

// All the mentions and candidates have one base name. `root` is corpus_dir, or empty.
MUST_CHECK bool sources_match(Mention *const *mentions, size_t mention_count,
                              const Candidate *candidates, size_t candidate_count, Text root,
                              Error *error);
