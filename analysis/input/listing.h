// Lists a job's inputs: walks trees, archives and objects, and tells each file's kind by content.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/base/array.h"
#include "analysis/base/interner.h"
#include "analysis/parquet/page.h"
#include "analysis/read/kind.h"

// Bytes of a file on disk.
typedef struct {
  const char *path; // Absolute, with no symlink in it.
  uint64_t stamp;   // Changes when a corpus file does. 0 for the daemon's own files.
  uint64_t offset;
  uint64_t size;
} Extent;

// A stream within a value of a Parquet page that must be decoded first.
typedef struct {
  PageCoding coding;
  uint64_t index; // Among the page's values. The offsets count from the start of that one.
  uint64_t offset;
  uint64_t size;
  uint64_t companion_offset;
  uint64_t companion_size;
} PagedValue;

// Where to find an Input, or why it cannot be had.
typedef struct {
  const char *project;
  const char *module;
  InputKind kind;
  bool continues; // It is a later piece of the same input as the unit before it.
  Extent stream;
  uint64_t begin;
  uint64_t end;
  uint64_t lines_before; // As in Input.
  bool cached; // Only in a packed shard: `stream` is the cached outcome, in place of the input.
  Extent *companion;            // Or NULL.
  const PagedValue *paged;      // If set, `stream` is that page.
  const Provenance *provenance; // Or NULL.
  const Error *failure;         // If set, the input has failed, and only its names and `end` count.
  // If set, the unit only holds its number among a file's modules, until it becomes a SkippedFile.
  const char *skip_reason;
} Unit;

// Some of the reasons for skipping a file.
#define NOT_READ "no requested analysis reads this kind of file"
#define OTHER_LANGUAGE "language_filter leaves its language out"
#define NOT_SAMPLED "it is not in the sample"

typedef struct {
  const char *project;
  const char *module;
  const char *reason;
  uint64_t size;
  Content content;
} SkippedFile;

typedef struct {
  const char *name;
  Extent extent;
} UploadedFile;

typedef struct {
  // The source: uploaded files, or else a path that the daemon has resolved.
  const UploadedFile *uploads;
  size_t upload_count;
  const char *corpus_dir;
  const char *const *corpus_roots; // Resolved paths. Nothing outside them is read.
  size_t corpus_root_count;
  // If not 0: a corpus file or directory with a later ctime (ns) is ERROR_CORPUS_CHANGED.
  uint64_t unchanged_since;

  InputKinds wanted;
  InputKinds consulted;         // See Plan.consults.
  const Interner *source_names; // Or NULL. Files with these base names are listed as `sources`.
  const char *project_filter;   // Or NULL.
  const char *language_filter;  // Or NULL.
  uint64_t max_projects;        // Or 0.
  const char *content_column;   // Or NULL.
  double sample;                // The share of the inputs to keep, or 0 for all.
  uint64_t seed;
  bool wants_provenance;
  bool for_runners; // Pieces of the daemon's own files get streams no larger than they need.

  // Wanted members of compressed archives are unpacked into this one file, made on first need.
  const char *spool_path;
  uint64_t min_free_disk; // Unpacking leaves at least this much free.
  uint64_t max_unpacked_bytes;
  uint64_t max_members;
  uint64_t max_nesting;

  // Called as each file is reached and as data is unpacked, to show that the walk is alive.
  void (*on_progress)(const char *name);
} ListingRequest;

typedef struct {
  ARRAY(Unit) units;            // By project, then by module name, bytewise.
  ARRAY(Unit) sources;          // In the order found. Only their names and streams count.
  ARRAY(SkippedFile) skipped;   // In the order of `units`.
  uint64_t filtered_projects;   // Those that project_filter left out.
  ARRAY(const char *) warnings; // A bounded number.
  // The project that is `corpus_dir` itself, not something in it; or NULL.
  const char *own_project;
  bool has_namesake; // A project in `corpus_dir` has the name of `own_project`.
  // The `unchanged_since` for a later job: the newest ctime seen, or the start of the walk.
  uint64_t newest_change;
  Arena arena;
} Listing;

void listing_free(Listing *listing);
// One bad file is a Unit with a failure. This fails only where the whole job must.
MUST_CHECK bool listing_make(const ListingRequest *request, Listing *listing, Error *error);
// Turns the units that have a `skip_reason` into skipped files.
MUST_CHECK bool listing_drop_skipped(Listing *listing, Error *error);
