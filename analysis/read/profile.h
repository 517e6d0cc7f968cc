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

typedef enum { STRUCTURE_SITE, STRUCTURE_VARIABLE, STRUCTURE_ACCESS } StructureKind;

typedef struct {
  StructureKind kind;
  ProfileLocation place;
  Text name;             // A site's allocator, or a variable's own.
  IrstatStorage storage; // Of a variable.
  uint64_t figures[IRSTAT_FIGURE_COUNT];
} ProfileStructure;

typedef PROFILE_LIST(ProfileStructure) ProfileStructures;

// ---- The details. Pointers are into the same profile, and null where format.h says optional.

typedef struct ProfileFrame {
  ProfileLocation place;
  const struct ProfileFrame *outer; // What it is inlined into.
  bool is_library;
} ProfileFrame;

typedef struct ProfileLoop {
  const ProfileLocation *function;
  const ProfileFrame *frame;
  uint32_t column;
  const struct ProfileLoop *outer;
  const ProfileCounter *entries, *iterations;
  bool is_vectorized;
} ProfileLoop;

typedef struct {
  const ProfileCounter *counter;
  const ProfileFrame *frame;
  const ProfileLoop *loop;
  uint64_t tallies[IRSTAT_TALLY_COUNT];
} ProfilePart;

typedef struct {
  const ProfileCounter *counter;
  Text opcode, intrinsic, element;
  uint64_t lanes, count;
} ProfileOperation;

typedef struct {
  const ProfileLocation *function;
  const ProfileCounter *counter;
  const ProfileFrame *frame;
  uint32_t column;
  Text callee; // Empty for a call through a pointer.
  uint64_t returning_frames;
} ProfileCall;

// ---- The records

// Where a function or an allocator was called from.
typedef struct {
  const struct ProfilePath *path; // Null, as `call` is, if there is no caller or it is not known.
  const ProfileCall *call;
  bool is_cut;
  uint64_t path_number, call_index; // As stored.
} ProfileCaller;

typedef struct {
  const ProfileCounter *counter;
  uint64_t value;
} ProfilePathValue;

typedef struct ProfilePath {
  uint64_t number; // As stored.
  size_t index;    // In the profile's `paths`.
  const struct ProfileModule *module;
  const ProfileLocation *function;
  ProfileCaller caller;
  size_t depth;
  PROFILE_LIST(ProfilePathValue) values;
} ProfilePath;

typedef struct {
  ProfileCaller caller;
  const ProfileStructure *site;
  uint64_t figures[IRSTAT_FIGURE_COUNT];
  uint64_t freed, total_lifetime, longest_lifetime;
} ProfileAllocations;

typedef struct {
  const ProfileStructure *structure;
  uint64_t distinct_bytes;
  uint64_t reuses[IRSTAT_REUSE_CLASSES];
  uint64_t measured_strides;
  int64_t strides[IRSTAT_STRIDES];
  uint64_t stride_counts[IRSTAT_STRIDES];
} ProfileLocality;

typedef struct ProfileModule {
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

  bool has_details;
  PROFILE_LIST(Text) names;
  PROFILE_LIST(ProfileFrame) frames;
  PROFILE_LIST(ProfileLoop) loops;
  PROFILE_LIST(ProfilePart) parts;
  PROFILE_LIST(ProfileOperation) operations;
  PROFILE_LIST(ProfileCall) calls;
  PROFILE_LIST(ProfilePath) paths;
  PROFILE_LIST(ProfileAllocations) allocations;
  PROFILE_LIST(ProfileLocality) localities;
} ProfileModule;

typedef struct {
  ProfileModule *items;
  size_t count;
  PROFILE_LIST(ProfilePath *) paths; // Of all the modules, each after its caller.
} Profile;

// Also true for one that is cut within its magic number, or has one wrong byte there.
bool is_profile(Text head);
// The texts point into `file`. Damage is ERROR_BAD_PROFILE, with its offset.
MUST_CHECK bool profile_read(Text file, Arena *arena, Profile *profile, Error *error);
