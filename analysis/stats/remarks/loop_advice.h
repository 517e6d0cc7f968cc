// What a programmer can do about each reason that the vectorizer gives.
#pragma once

#include "analysis/base/buffer.h"

// A set of the things that can stand in a loop's way.
typedef uint32_t Obstacles;

// From the name and the message of a reason. Both are empty for a refusal that came with none.
Obstacles obstacle_of(Text name, Text message);

// Appends advice on the weightiest obstacles, in the language of the function or else of the file.
void advice_append(Buffer *out, Obstacles obstacles, Text function, Text file);
