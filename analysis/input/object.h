// Finds the bitcode and remark sections of an ELF or Mach-O file.
#pragma once

#include "analysis/input/source.h"
#include "analysis/read/kind.h"

// The section comes without leading padding. It is empty if there is none, or only a marker.
MUST_CHECK bool object_find_bitcode(Window *object, Content format, Source *section, Error *error);
// Only Mach-O files have one.
MUST_CHECK bool object_find_remarks(Window *object, Content format, Source *section, Error *error);
