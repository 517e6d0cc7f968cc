// Finds the sections of an ELF, Mach-O, COFF or WebAssembly file that hold inputs of their own.
#pragma once

#include "analysis/input/source.h"
#include "analysis/read/kind.h"

// Containers of device code or, if it has a `target`, one bare image.
typedef struct {
  Source bytes;
  const char *target;
} OffloadSection;

// A section comes without leading padding. It is empty if there is none, or only a marker.
typedef struct {
  Source bitcode;
  Source remarks; // Only Mach-O files have one.
  ARRAY(OffloadSection) offload;
  bool has_fatbin; // NVIDIA's own container, which is not read.
  Arena arena;
} ObjectSections;

void object_sections_free(ObjectSections *sections);
// Fills in zeroed sections.
MUST_CHECK bool object_find_sections(Window *object, Content format, ObjectSections *sections,
                                     Error *error);
