#include "analysis/ir/optimization.h"

#include "analysis/ir/beyond_c_api.h"
#include "analysis/ir/llvm.h"

// The features that a function names stay, since its intrinsics may need them.
static void retarget(LLVMValueRef function, const char *cpu) {
  static const char target[] = "target-cpu";
  static const char tune[] = "tune-cpu";
  LLVMContextRef context = LLVMGetModuleContext(LLVMGetGlobalParent(function));
  LLVMAttributeIndex own = (LLVMAttributeIndex)LLVMAttributeFunctionIndex;
  LLVMRemoveStringAttributeAtIndex(function, own, tune, sizeof tune - 1);
  LLVMAddAttributeAtIndex(
      function, own,
      LLVMCreateStringAttribute(context, target, sizeof target - 1, cpu, (unsigned)strlen(cpu)));
}

bool optimization_prepare(const Optimization *optimization, LLVMModuleRef module,
                          LLVMTargetMachineRef machine, Error *error) {
  const char *cpu = optimization->cpu;
  if (cpu && !(machine && machine_knows_cpu(machine, cpu)))
    return FAIL(error, ERROR_UNKNOWN_TARGET,
                "the module's target '%.100s' has no cpu '%.100s'; llc -mcpu=help lists them",
                LLVMGetTarget(module), cpu);
  EACH_FUNCTION(function, module) {
    if (optimization->drops_optnone)
      function_remove_attribute(function, "optnone");
    if (cpu && !LLVMIsDeclaration(function))
      retarget(function, cpu);
  }
  return true;
}

bool optimization_run(const Optimization *optimization, LLVMModuleRef module,
                      LLVMTargetMachineRef machine, Error *error) {
  return optimization_prepare(optimization, module, machine, error) &&
         pipeline_run(module, optimization->pipeline, machine, NULL, error);
}
