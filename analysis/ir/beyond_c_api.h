// Two small things for which LLVM's C API has no call.
#pragma once

#include <llvm-c/TargetMachine.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// LLVM itself only prints a warning for another, and goes on with a generic one.
bool machine_knows_cpu(LLVMTargetMachineRef machine, const char *cpu);

// The bytes that llvm-dis prints after a module for its ThinLTO summary: 0 if it has none. The
// bitcode is a stream of one module. False if the summary is damaged.
bool summary_text_size(const char *bitcode, size_t size, size_t *printed);

#ifdef __cplusplus
}
#endif
