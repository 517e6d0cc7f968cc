// The state of one listing, and the ways in which a file can end up in it.
#pragma once

#include "analysis/base/digest.h"
#include "analysis/base/interner.h"
#include "analysis/input/source.h"
#include "analysis/read/kind.h"

// An object's __remarks section that names a remark file.
typedef struct {
  const char *project;
  const char *object;
  uint64_t object_size;
  Extent section;
  Text path; // As the compiler recorded it.
  bool has_strings;
  Digest strings;
  bool is_loose; // The object is a loose upload, and has yet to be counted as skipped.
} RemarkPointer;

// A file in a tree that starts as a counts file does, but is malformed.
typedef struct {
  size_t unit;
  int64_t stated; // Its number of sites.
} DoubtfulCounts;

typedef struct {
  const ListingRequest *request;
  Listing *listing;
  const char *project; // In the listing's arena.
  Text language;       // The one that language_filter asks for, or empty.
  bool wants_provenance;
  Interner provenance_keys; // Many modules share one.
  ARRAY(const Provenance *) provenances;

  int spool; // Or -1.
  uint64_t spool_size;
  uint64_t spool_room; // The disk was found to have room for the spool to grow to this size.
  uint64_t unpacked_bytes;
  uint64_t members;

  Interner visited; // Hashes of the resolved paths of a corpus.
  ARRAY(RemarkPointer) pointers;
  ARRAY(DoubtfulCounts) doubtful_counts;
  Interner site_totals; // The numbers of sites that sound counts files state.
  uint64_t unsaid_warnings;
} Walk;

// How a file came into the job, which decides what becomes of it if no analysis reads it.
typedef enum {
  ROLE_FOUND,  // In a tree or an archive: it is skipped.
  ROLE_LOOSE,  // One of several uploads, or a device image: it is skipped with a warning.
  ROLE_ONLY,   // All that the job was given: it fails.
  ROLE_LISTED, // A corpus description says that it is a module.
} Role;

typedef struct {
  const char *name;
  Role role;
  bool is_project; // If it is an archive, its members' names do not start with its own.
  uint64_t depth;  // The number of archives around it.
  Provenance provenance;
  uint64_t size;
} Place;

void walk_free(Walk *walk);
void walk_progress(const Walk *walk, const char *name);

static inline bool walk_wants(const Walk *walk, InputKind kind) {
  return walk->request->wanted & KIND_BIT(kind);
}

// A file that is all that the job was given has nothing to add to.
static inline bool walk_consults(const Walk *walk, const Place *place, InputKind kind) {
  return (walk->request->consulted & KIND_BIT(kind)) && place->role != ROLE_ONLY;
}

// Adds a unit with the place's name, and copies of the stream's path, the companion and the
// provenance.
MUST_CHECK bool walk_add(Walk *walk, const Place *place, Unit unit, Error *error);
MUST_CHECK bool walk_add_whole(Walk *walk, const Place *place, InputKind kind, const Source *source,
                               Error *error);
bool walk_wants_source(const Walk *walk, const char *path);
MUST_CHECK bool walk_add_source(Walk *walk, const Place *place, const Source *source, Error *error);
// Makes a failed unit of `error`. It returns false if the error is one that ends the job.
MUST_CHECK bool walk_fail(Walk *walk, const Place *place, Error *error);
MUST_CHECK bool walk_warn(Walk *walk, Error *error, const char *format, ...) PRINTF_LIKE(3);
// `reason` must outlast the listing. NULL stands for NOT_READ.
MUST_CHECK bool walk_skip(Walk *walk, const Place *place, Content content, const char *reason,
                          Error *error);
// The same with a warning. It copies the reason.
MUST_CHECK bool walk_skip_and_warn(Walk *walk, const Place *place, Content content,
                                   const char *reason, Error *error);
// Counts what an upload unpacks to against the limits.
MUST_CHECK bool walk_charge(Walk *walk, uint64_t members, uint64_t bytes, Error *error);
// Fails if a container in this place would lie too deep.
MUST_CHECK bool walk_check_nesting(const Walk *walk, const Place *place, Error *error);

// "DIRECTORY/NAME", or "NAME" if the directory is empty.
MUST_CHECK const char *path_join(Arena *arena, const char *directory, Text name, Error *error);
