// Tells which function of one build is which of another; docs/comparing.md has the rules.
//
//   SCOPED(identities_free) Identities functions = {0};
//   identities_add(&functions, SIDE_BASE, identity, content, &number, error);   // For each row.
//   identities_pair(&functions, error);
//   size_t in_head = functions.pairs.partner[SIDE_BASE][number];                // Or NO_PARTNER.
//
// What lies at a line within a function, such as a loop, is then paired by positions.h.
#pragma once

#include "analysis/base/interner.h"
#include "analysis/compare/pairs.h"

// Tells which paths of two builds name the same file, though the builds ran in other directories.

typedef struct {
  Interner stable[SIDE_COUNT]; // See stable_path_append.
  Pairs pairs;
  Buffer scratch;
} Paths;

void paths_free(Paths *paths);
// Gives the path's number among the items of `pairs`.
MUST_CHECK bool paths_add(Paths *paths, Side side, Text path, size_t *number, Error *error);
// Pairs equal paths, and then those with the longest ending that no other shares. If each side has
// just one path, they are a pair whatever their names.
MUST_CHECK bool paths_pair(Paths *paths, Arena *arena, Error *error);

// A part that the table lacks, or that is null, is empty.
typedef struct {
  Text project;
  Text module;
  Text file;
  Text function; // The symbol.
} Identity;

typedef struct {
  Interner exact[SIDE_COUNT];
  ARRAY(struct Subject) subjects[SIDE_COUNT];
  Paths modules;
  Paths files;
  Pairs pairs; // Set by identities_pair.
  Buffer scratch;
  Arena arena;
} Identities;

void identities_free(Identities *identities);
// Numbers a side's distinct identities 0, 1, 2… in order of first appearance, and copies the text.
// `content` is a hash of the row's figures, or 0; those of one identity add up. It only decides
// among functions that their names cannot tell apart, such as instances of a legacy Rust generic.
MUST_CHECK bool identities_add(Identities *identities, Side side, Identity identity,
                               uint64_t content, size_t *number, Error *error);
// Call it once, after the last identities_add.
MUST_CHECK bool identities_pair(Identities *identities, Error *error);
