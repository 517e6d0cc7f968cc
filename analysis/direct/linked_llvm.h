// Where the supported versions of LLVM differ in what they make of the same bitcode.
#pragma once

#include <llvm/Config/llvm-config.h>

enum {
  // The producers whose bitcode is read directly. A later LLVM may count in ways that are not known
  // here, so a build that links one reads nothing directly until this file has been revised.
  OLDEST_PRODUCER = 14,
  NEWEST_PRODUCER = LLVM_VERSION_MAJOR <= 22 ? LLVM_VERSION_MAJOR : 0,

  BLOCK_ADDRESS_NAMES_ITS_FUNCTION = LLVM_VERSION_MAJOR < 21,
  PRODUCTS_ARE_CONSTANTS = LLVM_VERSION_MAJOR < 21,
  POINTER_ROUND_TRIPS_STAY = LLVM_VERSION_MAJOR >= 22, // inttoptr of ptrtoint, and the reverse.
  CASE_VALUES_ARE_OPERANDS = LLVM_VERSION_MAJOR < 22,
  LIFETIME_MARKERS_HAVE_A_SIZE = LLVM_VERSION_MAJOR < 22,
};
