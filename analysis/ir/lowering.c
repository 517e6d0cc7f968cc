#include "analysis/ir/lowering.h"

#include "analysis/ir/child.h"
#include "analysis/ir/llvm.h"
#include "analysis/ir/optimize.h"
#include "analysis/ir/target.h"

#include <llvm-c/Object.h>
#include <unistd.h>

static bool is_text_section(LLVMBinaryRef object, const char *name) {
  switch (LLVMBinaryGetType(object)) {
  case LLVMBinaryTypeMachO32L:
  case LLVMBinaryTypeMachO32B:
  case LLVMBinaryTypeMachO64L:
  case LLVMBinaryTypeMachO64B:
    // These names fill 16 bytes, and may have no NUL.
    return strncmp(name, "__text", sizeof "__text") == 0;
  case LLVMBinaryTypeWasm:
    return strcmp(name, "CODE") == 0;
  default:
    return strncmp(name, ".text", strlen(".text")) == 0;
  }
}

static bool measure(LLVMModuleRef module, LLVMTargetMachineRef machine, int64_t *size,
                    Error *error) {
  SCOPED(memory_buffer_free) LLVMMemoryBufferRef bytes = object_emit(module, machine, error);
  if (!bytes)
    return false;
  SCOPED(message_free) char *message = NULL;
  LLVMBinaryRef object = LLVMCreateBinary(bytes, NULL, &message);
  if (!object)
    return FAIL(error, ERROR_UNKNOWN_TARGET, "objects for '%s' cannot be measured: %s",
                LLVMGetTarget(module), message);
  LLVMSectionIteratorRef section = LLVMObjectFileCopySectionIterator(object);
  for (; section && !LLVMObjectFileIsSectionIteratorAtEnd(object, section);
       LLVMMoveToNextSection(section))
    if (LLVMGetSectionName(section) && is_text_section(object, LLVMGetSectionName(section)))
      *size += (int64_t)LLVMGetSectionSize(section);
  LLVMDisposeSectionIterator(section);
  LLVMDisposeBinary(object);
  return true;
}

bool lowered_size(LLVMModuleRef module, int64_t *size, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  SCOPED(child_free) Child child = {0};
  LLVMTargetMachineRef machine = target_machine(module, TARGET_AS_LLC, &arena, error);
  if (!machine || !child_start(&child, error))
    return false;
  *size = 0;
  if (child.pid == 0) {
    bool measured = measure(module, machine, size, error);
    child_send(&child, (Text){(const char *)size, sizeof *size}, measured ? NULL : error);
    _exit(0);
  }
  SCOPED(buffer_free) Buffer output = {0};
  if (!child_receive(&child, &output, error))
    return false;
  memcpy(size, output.data, sizeof *size);
  return true;
}
