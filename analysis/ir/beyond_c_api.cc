#include "analysis/ir/beyond_c_api.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/ModuleSummaryIndex.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

bool machine_knows_cpu(LLVMTargetMachineRef machine, const char *cpu) {
  return reinterpret_cast<TargetMachine *>(machine)->getMCSubtargetInfo()->isCPUStringValid(cpu);
}

bool summary_text_size(const char *bitcode, size_t size, size_t *printed) {
  const MemoryBufferRef buffer(StringRef(bitcode, size), "<stdin>");
  const auto info = expectedToOptional(getBitcodeLTOInfo(buffer));
  *printed = 0;
  if (!info || !info->HasSummary)
    return info.has_value();
  const auto index = expectedToOptional(getModuleSummaryIndex(buffer));
  if (!index)
    return false;
  std::string text;
  raw_string_ostream stream(text);
  (*index)->print(stream);
  *printed = text.size();
  return true;
}
