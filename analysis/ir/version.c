#include "analysis/ir/version.h"

#include <llvm-c/Core.h>
#include <stdio.h>

const char *linked_llvm_version(void) {
  static char version[40];
  unsigned major = 0;
  unsigned minor = 0;
  unsigned patch = 0;
  LLVMGetVersion(&major, &minor, &patch);
  (void)snprintf(version, sizeof version, "%u.%u.%u", major, minor, patch);
  return version;
}
