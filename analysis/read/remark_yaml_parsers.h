// The two parsers of one YAML remark. Whatever the quick one accepts, the general one reads alike.
#pragma once

#include "analysis/base/array.h"
#include "analysis/read/remark.h"
#include "analysis/read/yaml_scanner.h"

// The parsers fill in all but `remark.arguments` and `remark.argument_count`.
typedef struct {
  Remark remark;
  ARRAY(RemarkArgument) arguments;
  bool drops_arguments;   // The quick parser then checks the arguments, and gives none.
  char unquoted[4 * KIB]; // The quick parser's strings that had a doubled quote.
} ParsedRemark;

// Reads the remark that `text` starts with, from "--- !" through "...", if it is laid out exactly
// as LLVM writes remarks and its arguments fit the array. Gives its size, or else 0, as it
// may for the last remark of the text.
size_t remark_yaml_parse_quickly(Text text, ParsedRemark *parsed);

// Reads the rest of the scanner's document, from the tag on, in any layout.
MUST_CHECK bool remark_yaml_parse(YamlScanner *scanner, ParsedRemark *parsed, Error *error);
