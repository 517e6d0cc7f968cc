// What fuzz targets share. A target is one file in targets/, which ends in FUZZ_TARGET.
#pragma once

#include "analysis/base/file.h"
#include "analysis/read/remark.h"

typedef void FuzzTarget(Text bytes);

// The name is the file's. The environment variable FUZZ_TARGET picks the one that runs.
#define FUZZ_TARGET(name, function)                                                                \
  __attribute__((constructor)) static void offer_target(void) {                                    \
    fuzz_offer(name, function);                                                                    \
  }
void fuzz_offer(const char *name, FuzzTarget *target);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Aborts unless the condition holds.
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_abort(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_abort(const char *condition, const char *file, int line);

// Passes `succeeded` on, and requires that a failure has a message and is not ERROR_INTERNAL.
bool fuzz_outcome(bool succeeded, const Error *error);
// The daemon refuses any other parameter before a parser sees it.
bool fuzz_is_parameter(Text text);
// Reads each byte, so that the sanitizer sees a text that points to the wrong place.
void fuzz_touch(Text text);
// A copy with no byte to spare after it, which the arena frees.
char *fuzz_copy(Text bytes, Arena *arena);
// Touches all that it is sent.
extern const RemarkSink fuzz_remark_sink;

// A folder of this process's own, for files with no name and one at fuzz_scratch_path.
const char *fuzz_directory(void);
const char *fuzz_scratch_path(void);
// A file in memory, which the arena closes.
int fuzz_file(Text bytes, Arena *arena);
