// Textual IR, unlike bitcode, is read only by the LLVM that wrote it.
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/text.h"

// Rewrites the parser's error if the text shows that it is from another LLVM. It returns false.
bool text_ir_blame_version(Text text, Error *error);
