// Steps through YAML mappings and sequences, in block or flow style. After each entry that a step
// finds, the caller reads its value as a scalar or opens it as another collection.
#pragma once

#include "analysis/read/yaml_scanner.h"

typedef enum { YAML_ENTRY, YAML_END, YAML_FAILED } YamlFound;

// The parent of a document's top node.
#define YAML_ROOT ((YamlCollection){.indent = -1})

// A value that is left out opens as an empty collection. One of another kind fails its first step.
YamlCollection yaml_open_mapping(YamlScanner *scanner, const YamlCollection *parent);
YamlCollection yaml_open_sequence(YamlScanner *scanner, const YamlCollection *parent);

MUST_CHECK YamlFound yaml_next_key(YamlScanner *scanner, YamlCollection *mapping, Text *key,
                                   Error *error);
MUST_CHECK YamlFound yaml_next_item(YamlScanner *scanner, YamlCollection *sequence, Error *error);

// Fails unless only white space and comments are left.
MUST_CHECK bool yaml_expect_end(YamlScanner *scanner, Error *error);
