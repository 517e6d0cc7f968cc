// Spells strings in YAML as LLVM does, except where its spelling would not read back the same.
#pragma once

#include "analysis/base/buffer.h"

typedef enum { YAML_KEY, YAML_VALUE, YAML_FLOW_VALUE } YamlContext;

// On one line: plain, in single quotes or in double quotes.
void yaml_write_scalar(Buffer *out, Text text, YamlContext context);

// The value of a remark's argument, which may take the lines of a block.
void yaml_write_argument_value(Buffer *out, Text text);
