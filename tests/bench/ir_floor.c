// The least that counting a module's instructions can cost: LLVM's reader and a walk.
// usage: ir_floor read|verify FILE...
#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <llvm-c/Support.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t count_instructions(LLVMModuleRef module) {
  size_t count = 0;
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
       function = LLVMGetNextFunction(function))
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
      for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction;
           instruction = LLVMGetNextInstruction(instruction))
        count++;
  return count;
}

int main(int argc, char **argv) {
  const char *const options[] = {argv[0], "-disable-auto-upgrade-debug-info"};
  LLVMParseCommandLineOptions(2, options, NULL);
  bool verify = argc > 1 && strcmp(argv[1], "verify") == 0;
  for (int i = 2; i < argc; i++) {
    LLVMContextRef context = LLVMContextCreate();
    LLVMMemoryBufferRef bytes = NULL;
    LLVMModuleRef module = NULL;
    char *message = NULL;
    if (LLVMCreateMemoryBufferWithContentsOfFile(argv[i], &bytes, &message) ||
        LLVMParseBitcodeInContext2(context, bytes, &module) ||
        (verify && LLVMVerifyModule(module, LLVMReturnStatusAction, NULL)))
      return EXIT_FAILURE;
    printf("%zu\n", count_instructions(module));
    LLVMDisposeMemoryBuffer(bytes);
    LLVMContextDispose(context);
  }
  return EXIT_SUCCESS;
}
