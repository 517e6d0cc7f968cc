// LLVM's version, for those that use nothing else of it.
#pragma once

// Of the library that is loaded, which a system update may have replaced since the build.
const char *linked_llvm_version(void);
