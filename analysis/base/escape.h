// Turns any bytes into UTF-8 and back, so that different names stay different.
//
// NUL and each byte that is not part of a UTF-8 character become \xHH. A backslash becomes \x5C
// only where it would otherwise read as the start of such an escape.
#pragma once

#include "analysis/base/buffer.h"

void escape_bytes(Buffer *out, Text bytes);
void unescape_bytes(Buffer *out, Text escaped);
