#include "analysis/ir/opcodes.h"

#include <llvm-c/Core.h>
#include <llvm/Config/llvm-config.h>

#if LLVM_VERSION_MAJOR < 22
enum { LLVMPtrToAddr = 69 }; // The C API's numbers never change, and older LLVMs leave it unused.
#endif

bool opcode_of(LLVMValueRef instruction, unsigned *opcode, Error *error) {
  unsigned number = LLVMGetInstructionOpcode(instruction);
  switch (number) {
#define X(name)                                                                                    \
  case LLVM##name:                                                                                 \
    *opcode = OPCODE_##name;                                                                       \
    return true;
    OPCODES(X)
#undef X
  default:
    return FAIL(error, ERROR_UNSUPPORTED_VERSION, "opcode %u is newer than LLVM 22's", number);
  }
}
