// The least that counting an optimized module can cost: LLVM's reader and verifier, default<O3>
// with opt's target machine, and a walk. usage: ir_floor FILE...
#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <llvm-c/Support.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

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

static bool run_o3(LLVMModuleRef module) {
  LLVMTargetRef target = NULL;
  if (LLVMInitializeNativeTarget() || LLVMGetTargetFromTriple(LLVMGetTarget(module), &target, NULL))
    return false;
  LLVMTargetMachineRef machine =
      LLVMCreateTargetMachine(target, LLVMGetTarget(module), "", "", LLVMCodeGenLevelNone,
                              LLVMRelocDefault, LLVMCodeModelDefault);
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  bool done = machine && !LLVMRunPasses(module, "default<O3>", machine, options);
  LLVMDisposePassBuilderOptions(options);
  LLVMDisposeTargetMachine(machine);
  return done;
}

int main(int argc, char **argv) {
  const char *const options[] = {argv[0], "-disable-auto-upgrade-debug-info"};
  LLVMParseCommandLineOptions(2, options, NULL);
  for (int i = 1; i < argc; i++) {
    LLVMContextRef context = LLVMContextCreate();
    LLVMMemoryBufferRef bytes = NULL;
    LLVMModuleRef module = NULL;
    char *message = NULL;
    if (LLVMCreateMemoryBufferWithContentsOfFile(argv[i], &bytes, &message) ||
        LLVMParseBitcodeInContext2(context, bytes, &module) ||
        LLVMVerifyModule(module, LLVMReturnStatusAction, NULL) || !run_o3(module))
      return EXIT_FAILURE;
    printf("%zu\n", count_instructions(module));
    LLVMDisposeMemoryBuffer(bytes);
    LLVMContextDispose(context);
  }
  return EXIT_SUCCESS;
}
