// What each function of an object does, and where in the source its loops and calls are.
#pragma once

#include "analysis/machine/code.h"
#include "analysis/machine/object_lines.h"

typedef enum {
  SITE_LOOP,    // An innermost loop.
  SITE_PACKED,  // A block with packed operations that is in no such loop.
  SITE_CALL,    // All the calls and tail calls of one function.
  SITE_INLINED, // All the inlined calls of one function.
} SiteKind;

typedef struct {
  SiteKind kind;
  Text name; // Of the function that is called or inlined.
  int64_t count;
  SourceFrame own;   // The innermost line that is the user's own, or else the outermost.
  SourceFrame inner; // The innermost line, which may be a library's.
  uint64_t context;  // A hash of the calls by which `own` was inlined. It is 0 if it was not.
  Mix mix;
} Site;

typedef struct {
  Text name; // Empty if the file has none for it.
  SourceFrame definition;
  uint64_t bytes;
  bool is_decoded;    // Whether `mix.instructions` is known.
  bool is_understood; // Whether all the rest is.
  Mix mix;
  int64_t loops;
  int64_t vector_loops;
  int64_t frame;
  size_t first_site;
  size_t site_count;
} FunctionSummary;

typedef struct {
  const ObjectFile *file;
  Text producer;
  FunctionSummary *functions; // One for each of the file's.
  ARRAY(Site) sites;
  uint64_t unknown_bytes; // Those within functions that are no instruction.
} ObjectSummary;

MUST_CHECK const ObjectFile *object_open(Text bytes, Arena *arena, Error *error);
MUST_CHECK ObjectSummary *object_summarize(const ObjectFile *file, bool with_sites, Arena *arena,
                                           Error *error);
