// What the remarks say of the two builds, and which of their functions and files are the same.
#pragma once

#include "analysis/compare/identity.h"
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
  // The remark file, if it is in a folder and the function's file has none: "a/util.opt.yaml" for
  // one of several "util.c".
  Text origin;
} Location;

typedef struct {
  Location location;
  size_t module;
  unsigned evidence;
  int64_t frame;
  int64_t instructions;
  int64_t vectorized; // Copies of loops.
  int64_t scalar;
  int64_t inlined; // Calls.
  bool has_unlocated_loops;
} Function;

typedef struct {
  Location location;
  uint64_t column;
  size_t function;
  size_t file; // Its number in `files`.
  int64_t vectorized;
  int64_t scalar;
  Text reasons;
} SourceLoop;

typedef struct {
  Location location;
  size_t function;
  Text callee;
  int64_t inlined;
  Text reason;
} CallSite;

typedef struct {
  Text name;
  unsigned evidence;
} Module;

enum { TABLE_PASSES, TABLE_SIZES, TABLE_CALLS, TABLE_LOOPS, REMARK_TABLE_COUNT };
extern const char *const remark_table_types[REMARK_TABLE_COUNT];

typedef struct {
  ARRAY(Module) modules;     // Numbered as in `modules` below.
  ARRAY(Function) functions; // Numbered as in `identities`.
  ARRAY(SourceLoop) loops;
  ARRAY(CallSite) calls;
  unsigned evidence;
  Table tables[REMARK_TABLE_COUNT]; // They own the text.
} Build;

typedef struct {
  Build of[SIDE_COUNT];
  Identities identities;
  Paths modules;
  Paths files; // Those of the loops.
  Arena arena;
  Error failure; // That of the tables.
} Builds;

void builds_free(Builds *builds);
MUST_CHECK bool builds_load(const BuildResults sides[SIDE_COUNT], Builds *builds, Error *error);

// The same function in the other build, or NULL.
const Function *builds_partner(const Builds *builds, Side side, size_t function);
