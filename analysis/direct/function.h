// Reads the body of one function.
#pragma once

#include "analysis/direct/reader.h"

// The cursor has entered the function's block. Unless there is a doubt, `reader->body` is finished
// and checked afterwards.
void function_read(Reader *reader, Global *function);
