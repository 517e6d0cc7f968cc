// Reads a module in two parts: its tables, and then its functions' bodies.
#pragma once

#include "analysis/direct/reader.h"

void reader_free(Reader *reader);

// The reader has only `error` and `results` set, and `bytes` is a stream of one module.
MUST_CHECK bool module_read_tables(Reader *reader, Text bytes);
// Counts the bodies that start from bit `begin` up to `end`, each at its own place in the census.
void module_read_bodies(Reader *reader, uint64_t begin, uint64_t end, ModuleCensus *census);
