// What one witness says of the two builds, and which of their functions and files are the same.
// Machine code says what happened, and remarks say why.
#pragma once

#include "analysis/gate/table.h"

// The kinds of evidence, as bits.
typedef enum {
  HAS_FRAME = 1,
  HAS_INSTRUCTIONS = 2,
  HAS_LOOPS = 4,
  HAS_CALLS = 8,
  HAS_OPTIMIZER = 16, // A remark that only an optimized build has.
} Evidence;
enum { HAS_MACHINE_CODE = HAS_FRAME | HAS_INSTRUCTIONS };

// A location in a function. The file is empty and the line 0 where they are unknown.
typedef struct {
  Text symbol;
  Text file;
  uint64_t line;
  Text function_file; // Where the function is defined, which inlining can make another file.
  // The input, if it is in a folder and the function's file has none: "a/util.opt.yaml" for one of
  // several "util.c".
  Text origin;
} Location;

// What only machine code tells of a function.
typedef struct {
  int64_t packed;
  int64_t arithmetic; // Those of `packed` that are no shuffle and no move.
  int64_t straight;   // Those of `arithmetic` that are in no vector loop.
  int64_t scalar_reals;
  int64_t bits;
  int64_t idiom_calls; // Of memset, memcpy and memmove.
  Text idiom;
} CodeFacts;

typedef struct Function {
  Location location;
  size_t module;
  unsigned evidence;
  int64_t frame;
  int64_t instructions;
  int64_t vectorized; // Copies of loops.
  int64_t scalar;
  int64_t inlined; // Calls.
  bool has_unlocated_loops;
  size_t
      first_loop; // Once the builds are paired, its loops lie together in the order of the source.
  size_t loop_count;
  CodeFacts code;
  const struct Function *twin; // The same function as the other witness tells of it, or NULL.
  bool is_copy;     // It is in an archive or a linked file, and an object has the same code.
  bool is_doubtful; // Its partner may be another function, as their names are only alike or
                    // numbered.
} Function;

// In machine code, a vector loop and the scalar one for its remainder are one of these. One with
// only a few packed operations is neither vectorized nor scalar.
typedef struct {
  Location location;
  uint64_t column;
  size_t function;
  size_t file; // Its number in `files`.
  int64_t vectorized;
  int64_t scalar;
  Text own_file; // The user's own line, where the loop lies in a library; else as in `location`.
  uint64_t own_line;
  // Only from remarks.
  Text reasons;
  bool has_refused_pragma;
  bool has_slp;
  // Only from machine code.
  uint64_t context; // It tells inlined copies apart, and is 0 if the loop is the function's own.
  uint64_t shape;   // Of its vector loops.
  uint64_t scalar_shape;
  int64_t bits;
  bool has_remainder;
  bool only_stores; // It stores, and calls nothing.
} SourceLoop;

typedef struct {
  Location location;
  size_t function;
  Text callee;
  int64_t inlined;
  int64_t kept;
  Text reason;
} CallSite;

typedef struct {
  Text name;
  unsigned evidence;
  bool is_linked;
  Text producer;
} Module;

enum { TABLE_PASSES, TABLE_SIZES, TABLE_CALLS, TABLE_LOOPS, REMARK_TABLE_COUNT };
extern const char *const remark_table_types[REMARK_TABLE_COUNT];
#define CODE_TABLE_TYPE "machine_sites"

typedef struct {
  ARRAY(Module) modules;     // Numbered as in `modules` below.
  ARRAY(Function) functions; // Numbered as in `identities`.
  ARRAY(SourceLoop) loops;
  ARRAY(CallSite) calls;
  unsigned evidence;
  Table tables[REMARK_TABLE_COUNT]; // They own the text of remarks.
} Build;

// How sure it is that a loop of the head and its partner are the same loop.
typedef enum { MATCH_BY_POSITION, MATCH_SURE, MATCH_DOUBTFUL } Match;

typedef struct {
  Build of[SIDE_COUNT];
  Identities identities;
  Paths modules;
  Paths files; // Those of the loops.
  ARRAY(struct Anchor) anchors;
  Pairs loop_pairs;
  Match *matches; // For each loop of the head.
  Interner texts; // It owns the names and paths from machine code.
  Arena arena;
  Error failure; // That of the tables.
} Builds;

void builds_free(Builds *builds);

// For the two loaders, which fill in one side.
MUST_CHECK bool builds_add_module(Builds *builds, Side side, Identity identity, size_t *module,
                                  Error *error);
// `*number` is that of an earlier function if it has the same identity.
MUST_CHECK bool builds_add_function(Builds *builds, Side side, size_t module, Identity identity,
                                    uint64_t content, size_t *number, Error *error);
MUST_CHECK bool builds_add_loop(Builds *builds, Side side, SourceLoop loop, Error *error);
MUST_CHECK bool remarks_load(BuildResults results, Builds *builds, Side side, Error *error);
MUST_CHECK bool code_load(BuildResults results, Builds *builds, Side side, Error *error);

// Pairs the functions, once both sides are loaded.
MUST_CHECK bool builds_pair(Builds *builds, Error *error);

// The last part of that, in renames.c.
MUST_CHECK bool builds_pair_renamed(Builds *builds, Error *error);

// The same function in the other build, or NULL.
const Function *builds_partner(const Builds *builds, Side side, const Function *function);

static inline const Function *builds_function(const Builds *builds, Side side, size_t number) {
  return &builds->of[side].functions.items[number];
}

static inline const SourceLoop *builds_loop(const Builds *builds, Side side, size_t number) {
  return &builds->of[side].loops.items[number];
}
