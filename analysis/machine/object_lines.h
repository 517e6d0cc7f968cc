// Where machine code came from, by its DWARF. This is a shim over LLVM's C++ API, which unlike
// libdw also reads the DWARF of Mach-O and COFF files. Whatever is damaged or missing is unknown.
#pragma once

#include "analysis/machine/object_file.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  const char *file; // It is empty if unknown, and lasts as long as the ObjectLines.
  uint32_t line;
  uint32_t column;
} SourceFrame;

typedef struct ObjectLines ObjectLines;

ObjectLines *object_lines_open(const ObjectFile *file);
void object_lines_close(void *lines);
// The compiler that the file names, or "".
const char *object_lines_producer(const ObjectLines *lines);

// Makes it the function that the two calls below are about, and gives the line of its definition.
SourceFrame object_lines_enter(ObjectLines *lines, const ObjectFunction *function);
// The line of the code at an offset in the function, and then each call that it was inlined at,
// outwards. Gives how many there are, up to `room`.
size_t object_lines_frames(ObjectLines *lines, uint64_t offset, SourceFrame *frames, size_t room);
// The function of each inlined call in turn, from number 0 until it gives NULL. That is a symbol,
// or with -gline-tables-only a name without its scope.
const char *object_lines_inlined(ObjectLines *lines, size_t number);

#ifdef __cplusplus
}
#endif
