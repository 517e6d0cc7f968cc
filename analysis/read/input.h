// One unit of work, as an analysis sees it: bytes of a known kind, already out of their containers.
#pragma once

#include "analysis/base/text.h"

// The numbers are stored in plans, which last only as long as a running job.
typedef enum {
  KIND_BITCODE,           // A module with IR in it.
  KIND_TEXT_IR,           // A module as llvm-dis writes it.
  KIND_THINLTO_INDEX,     // Bitcode with a summary and no IR.
  KIND_OTHER_BITSTREAM,   // Clang's .pch and .dia.
  KIND_YAML_REMARKS,      //
  KIND_BITSTREAM_REMARKS, //
  KIND_EMPTY,             // Zero bytes: a valid remark file, and nothing else.
  KIND_PROFILE,           // What an instrumented program writes.
  KIND_SITE_COUNTS,       // FLEX's counts file.
  KIND_OBJECT,            // An ELF, Mach-O or COFF file, linked or not.
  KIND_COUNT
} InputKind;

// A set of kinds.
typedef uint32_t InputKinds;
#define KIND_BIT(kind) ((InputKinds)1 << (kind))
#define READS_IR (KIND_BIT(KIND_BITCODE) | KIND_BIT(KIND_TEXT_IR))
#define READS_BITSTREAMS                                                                           \
  (KIND_BIT(KIND_BITCODE) | KIND_BIT(KIND_THINLTO_INDEX) | KIND_BIT(KIND_OTHER_BITSTREAM) |        \
   KIND_BIT(KIND_BITSTREAM_REMARKS))
#define READS_REMARKS                                                                              \
  (KIND_BIT(KIND_YAML_REMARKS) | KIND_BIT(KIND_BITSTREAM_REMARKS) | KIND_BIT(KIND_EMPTY))

enum { PROVENANCE_LANGUAGE, PROVENANCE_LICENSE, PROVENANCE_PACKAGE, PROVENANCE_COUNT };

// What a dataset states about a module. A fact that it does not state is empty.
typedef struct {
  Text facts[PROVENANCE_COUNT];
} Provenance;

typedef struct {
  InputKind kind;
  Text project;
  Text module;

  // The whole file, or the whole bitstream from its magic number on. It may be a mapped file at any
  // alignment, so nothing past its end may be read.
  Text stream;

  // This unit is the bytes from `begin` up to `end`; the units of a stream tile it. Most are the
  // whole stream. Modules that share one magic number and string table are a unit each, cut between
  // top-level blocks. A large YAML file is cut between remarks, so that all the cores read it.
  size_t begin;
  size_t end;
  // A YAML piece that was sent to another machine has only its own part of the file as `stream`,
  // and one byte more unless it is the last. These are the lines that were left out before it.
  size_t lines_before;

  // Bytes from elsewhere that belong with the stream, or none: the header of Apple's wrapper, or
  // the object section that holds a remark file's strings.
  Text companion;

  Provenance provenance; // Only for a Plan that wants it.
} Input;
