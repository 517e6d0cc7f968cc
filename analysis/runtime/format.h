// The profile: what an instrumented program writes and the reports read. This is its only
// specification. Any change to it raises IRSTAT_FORMAT_VERSION.
//
// A `word` is 8 bytes, little-endian. A `number` is an unsigned LEB128. A `string` is a number of
// bytes and then those bytes, in no particular encoding. `list of X` is a number and that many X.
// Indexes start at 0. An unknown name or file is empty, and an unknown line is 0.
//
// The file:
//   8 bytes  IRSTAT_MAGIC
//   word     IRSTAT_FORMAT_VERSION. Check it before anything that follows.
//   word     the size of the whole file, which tells a cut file from a damaged one
//   word     the run: tells one process from another. Of use to the runtime alone.
//   modules, end to end, up to the checksum
//   word     irstat_checksum of all bytes before it
//
// A module. Those with equal descriptions, in one file or in several, add up.
//   word     the copy of the runtime that wrote it. One copy's modules are next to each other.
//   word     D, the size of the description
//   word     V, the number of values
//   word     R, the size of the records. Version 1 has neither this nor the records.
//   D bytes  the description, which the instrumenter wrote and the runtime copied unread
//   V words  the values:
//              one for each counter
//              IRSTAT_FIGURE_COUNT for each structure: the sites, the variables, then the accesses
//   R bytes  records, each a word that is its IrstatRecord and then the words listed there
//
// The description:
//   string   the module's name
//   number   IrstatTrack
//   list of  opcodes:   string name, as executed_instructions shows it
//   list of  functions: string mangled name, string file, number line
//   list of  counters:  number function
//                       IRSTAT_TALLY_COUNT numbers, in the order of IrstatTally
//                       list of (number opcode, number count)
//   list of  sites:     place, string allocator
//   list of  variables: place, string name, number IrstatStorage   (none with IRSTAT_TRACK_COUNTS)
//   list of  accesses:  place                                      (none with IRSTAT_TRACK_COUNTS)
// A `place` is: string mangled function name (empty for a global), string file, number line.
// A site's index is its number within the module. An access stands for the memory of unknown
// origin that one instruction touched.
//
// An object that irstatd instrumented for version 1 ends its description there, whichever runtime
// it is linked with. Any other goes on with the details. A `name` is an index into the names, and
// an `optional X` is 0, or one more than the index of an X.
//   list of  names:      string
//   list of  frames:     name function, name file, number line, optional frame that it is inlined
//                        into, which comes earlier, number 1 if the file is a standard library's
//   list of  loops:      number function, number frame, number column, optional outer loop, which
//                        comes earlier, number counter of entries, number counter of iterations,
//                        number 1 if the vectorizer made it
//   list of  parts:      number counter, number frame, optional innermost loop, a number with a bit
//                        for each IrstatTally that is not 0, and those tallies. A counter's parts
//                        add up to its own tallies.
//   list of  operations: number counter, number opcode, name intrinsic, name element type,
//                        number lanes, number count
//   list of  calls:      number function, optional counter, number frame, number column,
//                        name callee, number of frames that return the call's result, from the
//                        innermost out
#pragma once

#include <stddef.h>
#include <stdint.h>

#define IRSTAT_MAGIC "\211IRSPROF"

enum {
  IRSTAT_FORMAT_VERSION = 2,
  IRSTAT_MAGIC_SIZE = 8,
  IRSTAT_WORD_SIZE = 8,
  IRSTAT_HEADER_SIZE = IRSTAT_MAGIC_SIZE + 3 * IRSTAT_WORD_SIZE,
  IRSTAT_MODULE_HEADER_SIZE = 4 * IRSTAT_WORD_SIZE,
};

// The last two each include IRSTAT_TRACK_DATA.
typedef enum {
  IRSTAT_TRACK_COUNTS,
  IRSTAT_TRACK_DATA,
  IRSTAT_TRACK_STACKS,
  IRSTAT_TRACK_LOCALITY
} IrstatTrack;

typedef enum { IRSTAT_STORAGE_GLOBAL, IRSTAT_STORAGE_STACK } IrstatStorage;

// What one unit of a counter is worth: a function's figure is the sum of value * tally over its
// counters. Most counters count the runs of a stretch of instructions, and the one at a function's
// entry has INVOCATIONS 1. An amount known only at run time has a counter of its own: a memcpy's
// length is added to one with MEMCPY_BYTES 1, and a masked load's active lanes to one whose
// BYTES_LOADED is the size of a lane.
typedef enum {
  IRSTAT_TALLY_INVOCATIONS,
  IRSTAT_TALLY_LOADS,
  IRSTAT_TALLY_STORES,
  IRSTAT_TALLY_BYTES_LOADED,
  IRSTAT_TALLY_BYTES_STORED,
  IRSTAT_TALLY_FLOPS,
  IRSTAT_TALLY_OPS,
  IRSTAT_TALLY_COND_BRANCHES,
  IRSTAT_TALLY_CALLS,
  IRSTAT_TALLY_MEMSET_CALLS,
  IRSTAT_TALLY_MEMSET_BYTES,
  IRSTAT_TALLY_MEMCPY_CALLS,
  IRSTAT_TALLY_MEMCPY_BYTES,
  IRSTAT_TALLY_MEMMOVE_CALLS,
  IRSTAT_TALLY_MEMMOVE_BYTES,
  IRSTAT_TALLY_COUNT
} IrstatTally;

// The figures of a structure. IRSTAT_TRACK_COUNTS has only the first two, and an access only the
// last four; the rest are 0.
//
// Memory that a forked child inherits is in the child's footprint, but is not allocated again. A
// global that several modules define, such as a C++ inline variable, is allocated in one of them,
// though any may have traffic.
typedef enum {
  IRSTAT_FIGURE_ALLOCATIONS,
  IRSTAT_FIGURE_BYTES_ALLOCATED,
  IRSTAT_FIGURE_MAX_FOOTPRINT, // The most bytes live at once, over all threads.
  IRSTAT_FIGURE_LOAD_OPS,
  IRSTAT_FIGURE_BYTES_LOADED,
  IRSTAT_FIGURE_STORE_OPS,
  IRSTAT_FIGURE_BYTES_STORED,
  IRSTAT_FIGURE_COUNT
} IrstatFigure;

// A path is a function, as one thread reached it by one chain of calls. One copy of the runtime
// numbers its paths from IRSTAT_FIRST_PATH, across its modules, and a caller before its callees.
typedef enum {
  // Its number, its caller's, the call in the caller's module, its function, a count N, and N
  // pairs of a counter and its value. These values are in the module's counters too.
  IRSTAT_RECORD_PATH,
  // The path that allocated, the call in that path's module, the site, IRSTAT_FIGURE_COUNT figures
  // that are in the site's too, the objects that were freed, and the sum and the longest of their
  // lifetimes. A lifetime is the number of allocations that the process made meanwhile.
  IRSTAT_RECORD_ALLOCATIONS,
  // A structure, its distinct bytes, IRSTAT_REUSE_CLASSES counts, the number of strides that were
  // measured, and IRSTAT_STRIDES pairs of a signed stride and at least how often it came.
  // There is one for each thread, and the first has the bytes of all.
  IRSTAT_RECORD_LOCALITY,
} IrstatRecord;

enum {
  IRSTAT_NO_CALLER,  // A thread's first function has this for its caller.
  IRSTAT_CUT_CALLER, // So has one that is too deep, or came when there was no room for more paths.
  IRSTAT_FIRST_PATH,
  IRSTAT_DEEPEST_PATH = 128,
};

// A touch of a line is of class N if the smallest LRU cache that still held the line is of
// IRSTAT_FEWEST_LINES << N lines. The last class is for a line's first touch.
enum {
  IRSTAT_LINE_SIZE = 64,
  IRSTAT_FEWEST_LINES = 16,
  IRSTAT_REUSE_CLASSES = 36,
  IRSTAT_STRIDES = 8
};

static inline uint64_t irstat_word_at(const unsigned char *bytes) {
  uint64_t word = 0;
  for (int i = IRSTAT_WORD_SIZE - 1; i >= 0; i--)
    word = word << 8 | bytes[i];
  return word;
}

// 64-bit FNV-1a, since the runtime can link no library.
static inline uint64_t irstat_checksum(const unsigned char *bytes, size_t size) {
  uint64_t hash = 0xcbf29ce484222325u;
  for (size_t i = 0; i < size; i++)
    hash = (hash ^ bytes[i]) * 0x100000001b3u;
  return hash;
}
