#include "analysis/names/foreign_paths.h"

// Compilers record paths as they found them: relative, below a sysroot, or by way of "bin/../lib".
#define SLASH "[/\\\\]"
// clang-format off
static const char foreign_paths[] =
    "^/(rustc|rust/deps)/|\\.sdk/|"
    "(^|" SLASH ")("
    "usr/(include|local/include|lib|lib64)|"
    "include/c\\+\\+|lib(64)?" SLASH "(clang|gcc|gcc-cross)|"
    "Windows Kits|VC" SLASH "Tools" SLASH "MSVC|"
    "library" SLASH "(core|std|alloc)" SLASH "src|lib" SLASH "rustlib|"
    "\\.?cargo" SLASH "(registry|git" SLASH "checkouts)"
    ")" SLASH;
// clang-format on

const Pattern *foreign_paths_compile(Arena *arena, Error *error) {
  return pattern_compile(arena, text_of(foreign_paths), error);
}
