// The numbers of the bitstream remark format. Its blocks are BLOCK_REMARK_META and BLOCK_REMARK.
#pragma once

#include "analysis/read/bitstream.h"

#define REMARK_MAGIC TEXT("RMRK")

// Text is an index into the string table. A location is a file, a line and a column.
enum {
  // In a meta block.
  RECORD_CONTAINER = 1,      // The container's version and type.
  RECORD_REMARK_VERSION = 2, // REMARK_VERSION.
  RECORD_STRING_TABLE = 3,   // A blob of strings, each ending in NUL.
  RECORD_EXTERNAL_FILE = 4,  // A blob with a path, which must never be opened.
  // In a remark block.
  RECORD_REMARK_HEADER = 5,    // Type, name, pass, function.
  RECORD_REMARK_LOCATION = 6,  // A location.
  RECORD_REMARK_HOTNESS = 7,   // A count.
  RECORD_LOCATED_ARGUMENT = 8, // Key, value, location.
  RECORD_ARGUMENT = 9,         // Key, value.
};

enum { REMARK_VERSION = 0 };

// The first word of a remark block as LLVM writes it.
enum {
  REMARK_ID_WIDTH = 4,
  REMARK_BLOCK_START = ID_ENTER_BLOCK | BLOCK_REMARK << 2 | REMARK_ID_WIDTH << 10
};

// LLVM 14 and 19 write the first version, and LLVM 22 the second.
enum { CONTAINER_VERSION_0, CONTAINER_VERSION_1 };

enum {
  // An object's section that names the file of its remarks. In version 0 it has their strings.
  CONTAINER_POINTER = 0,
  // Remarks. Their strings are in the pointer in version 0, and in a last meta block in version 1.
  CONTAINER_REMARKS = 1,
  // Version 0 only: remarks, with their strings in the first meta block.
  CONTAINER_STANDALONE = 2,
};
