// Reads the profile of a run. analysis/runtime/format.h specifies it.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/runtime/format.h"

#define PROFILE_LIST(Type)                                                                         \
  struct {                                                                                         \
    Type *items;                                                                                   \
    size_t count;                                                                                  \
  }

// What is unknown is empty or 0.
typedef struct {
  Text function;
  Text file;
  uint32_t line;
} ProfileLocation;

typedef struct {
  size_t opcode; // An index into the module's.
  uint64_t count;
} ProfileOpcodeCount;

// The tallies and opcodes are what one unit of the value is worth.
typedef struct {
  size_t function; // An index into the module's.
  uint64_t tallies[IRSTAT_TALLY_COUNT];
  PROFILE_LIST(ProfileOpcodeCount) opcodes;
  uint64_t value;
} ProfileCounter;

typedef struct {
  ProfileLocation place;
  Text name;             // A site's allocator, or a variable's own.
  IrstatStorage storage; // Of a variable.
  uint64_t figures[IRSTAT_FIGURE_COUNT];
} ProfileStructure;

typedef PROFILE_LIST(ProfileStructure) ProfileStructures;

typedef struct {
  uint64_t writer; // The copy of the runtime. Its modules are next to each other.
  Text name;
  IrstatTrack track;
  PROFILE_LIST(Text) opcodes;
  PROFILE_LIST(ProfileLocation) functions;
  PROFILE_LIST(ProfileCounter) counters;
  ProfileStructures sites;
  ProfileStructures variables;
  ProfileStructures accesses;
  Text site_descriptions; // As stored. They are the same however the module was instrumented.
} ProfileModule;

typedef PROFILE_LIST(ProfileModule) Profile;

// Also true for one that is cut within its magic number, or has one wrong byte there.
bool is_profile(Text head);
// The texts point into `file`. Damage is ERROR_BAD_PROFILE, with its offset.
MUST_CHECK bool profile_read(Text file, Arena *arena, Profile *profile, Error *error);
