#include "analysis/instrument/origins.h"

#include "analysis/ir/llvm.h"

#include <llvm-c/DebugInfo.h>

// The C API has no getters for these operands of debug info nodes.
enum { VARIABLE_NAME = 1, BLOCK_SCOPE = 1, SUBPROGRAM_NAME = 2, SUBPROGRAM_LINKAGE_NAME = 3 };
enum { SUBPROGRAM_TYPE = 4, AFTER_TYPE_NAME = 3 };

static LLVMContextRef context_of(LLVMValueRef value) {
  return LLVMGetTypeContext(LLVMTypeOf(value));
}

static LLVMValueRef operand_of(LLVMContextRef context, LLVMMetadataRef node, unsigned index) {
  return LLVMGetOperand(LLVMMetadataAsValue(context, node), index);
}

static Text string_operand(LLVMContextRef context, LLVMMetadataRef node, unsigned index) {
  LLVMValueRef operand = operand_of(context, node, index);
  unsigned size = 0;
  const char *data = operand ? LLVMGetMDString(operand, &size) : NULL;
  return data ? (Text){data, size} : TEXT("");
}

static Text file_name(LLVMMetadataRef file) {
  unsigned size = 0;
  const char *data = file ? LLVMDIFileGetFilename(file, &size) : NULL;
  return data ? (Text){data, size} : TEXT("");
}

static bool is_block(LLVMMetadataRef scope) {
  LLVMMetadataKind kind = LLVMGetMetadataKind(scope);
  return kind == LLVMDILexicalBlockMetadataKind || kind == LLVMDILexicalBlockFileMetadataKind;
}

// NULL for a scope that is in no function.
static LLVMMetadataRef subprogram_around(LLVMContextRef context, LLVMMetadataRef scope) {
  while (scope && is_block(scope)) {
    LLVMValueRef outer = operand_of(context, scope, BLOCK_SCOPE);
    scope = outer ? LLVMValueAsMetadata(outer) : NULL;
  }
  return scope && LLVMGetMetadataKind(scope) == LLVMDISubprogramMetadataKind ? scope : NULL;
}

static Text function_around(LLVMContextRef context, LLVMMetadataRef scope) {
  LLVMMetadataRef subprogram = subprogram_around(context, scope);
  if (!subprogram)
    return TEXT("");
  Text symbol = string_operand(context, subprogram, SUBPROGRAM_LINKAGE_NAME);
  return symbol.size ? symbol : string_operand(context, subprogram, SUBPROGRAM_NAME);
}

SourceLocation location_of_function(Definition definition) {
  LLVMMetadataRef subprogram = LLVMGetSubprogram(definition.function);
  return (SourceLocation){TEXT(""), definition.name,
                          file_name(subprogram ? LLVMDIScopeGetFile(subprogram) : NULL),
                          subprogram ? LLVMDISubprogramGetLine(subprogram) : 0};
}

bool is_library_frame(LLVMMetadataRef location) {
  Text file = file_name(LLVMDIScopeGetFile(LLVMDILocationGetScope(location)));
  return text_starts_with(file, TEXT("/usr/include/")) || text_starts_with(file, TEXT("/rustc/")) ||
         text_contains(file, TEXT("/include/c++/")) || text_contains(file, TEXT("/lib/clang/")) ||
         text_contains(file, TEXT("/rustlib/src/"));
}

SourceLocation location_of_frame(LLVMMetadataRef location, Definition holder) {
  LLVMMetadataRef scope = LLVMDILocationGetScope(location);
  Text inlined = LLVMDILocationGetInlinedAt(location)
                     ? function_around(context_of(holder.function), scope)
                     : TEXT("");
  return (SourceLocation){TEXT(""), inlined.size ? inlined : holder.name,
                          file_name(LLVMDIScopeGetFile(scope)), LLVMDILocationGetLine(location)};
}

static unsigned operand_count(LLVMContextRef context, LLVMMetadataRef node) {
  return node ? LLVMGetMDNodeNumOperands(LLVMMetadataAsValue(context, node)) : 0;
}

static LLVMMetadataRef node_operand(LLVMContextRef context, LLVMMetadataRef node, unsigned index) {
  LLVMValueRef operand =
      index < operand_count(context, node) ? operand_of(context, node, index) : NULL;
  return operand && LLVMIsAMDNode(operand) ? LLVMValueAsMetadata(operand) : NULL;
}

// A signature's list of types, or what a typedef stands for. Newer versions of LLVM put numbers
// between the name and this.
static LLVMMetadataRef content_of_type(LLVMContextRef context, LLVMMetadataRef type) {
  LLVMMetadataRef content = NULL;
  for (unsigned i = AFTER_TYPE_NAME; !content && i < operand_count(context, type); i++)
    content = node_operand(context, type, i);
  return content;
}

Returned frame_returns(LLVMMetadataRef location, LLVMContextRef context) {
  enum { POINTER_TAG = 0x0F, REFERENCE_TAG = 0x10, MOST_TYPEDEFS = 32 };
  LLVMMetadataRef subprogram = subprogram_around(context, LLVMDILocationGetScope(location));
  LLVMMetadataRef types =
      content_of_type(context, node_operand(context, subprogram, SUBPROGRAM_TYPE));
  if (operand_count(context, types) == 0)
    return RETURNS_UNKNOWN;
  LLVMMetadataRef type = node_operand(context, types, 0);
  for (int i = 0;
       i < MOST_TYPEDEFS && type && LLVMGetMetadataKind(type) == LLVMDIDerivedTypeMetadataKind;
       i++) {
    if (LLVMGetDINodeTag(type) == POINTER_TAG || LLVMGetDINodeTag(type) == REFERENCE_TAG)
      return RETURNS_POINTER;
    type = content_of_type(context, type);
  }
  return RETURNS_OTHER;
}

SourceLocation location_of_instruction(LLVMValueRef instruction, Definition holder) {
  LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
  SourceLocation place = location_of_function(holder);
  place.line = 0;
  if (!location)
    return place;
  while (LLVMDILocationGetInlinedAt(location) && is_library_frame(location))
    location = LLVMDILocationGetInlinedAt(location);
  return location_of_frame(location, holder);
}

static SourceLocation location_of_variable(LLVMContextRef context, LLVMMetadataRef variable) {
  return (SourceLocation){string_operand(context, variable, VARIABLE_NAME),
                          function_around(context, LLVMDIVariableGetScope(variable)),
                          file_name(LLVMDIVariableGetFile(variable)),
                          LLVMDIVariableGetLine(variable)};
}

SourceLocation location_of_global(LLVMValueRef global) {
  bool is_private = LLVMGetLinkage(global) == LLVMPrivateLinkage;
  SourceLocation place = {is_private ? TEXT("") : name_of(global), TEXT(""), TEXT(""), 0};
  size_t count = 0;
  LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(global, &count);
  unsigned dbg = LLVMGetMDKindIDInContext(context_of(global), "dbg", 3);
  for (unsigned i = 0; i < count; i++) {
    if (LLVMValueMetadataEntriesGetKind(entries, i) != dbg)
      continue;
    LLVMMetadataRef expression = LLVMValueMetadataEntriesGetMetadata(entries, i);
    LLVMMetadataRef variable = LLVMDIGlobalVariableExpressionGetVariable(expression);
    if (variable)
      place = location_of_variable(context_of(global), variable);
    break;
  }
  LLVMDisposeValueMetadataEntries(entries);
  return place;
}

SourceLocation location_of_alloca(const Locals *locals, LLVMValueRef alloca, Definition holder) {
  size_t number = 0;
  if (interner_find(&locals->allocas, KEY_OF(alloca), &number))
    return location_of_variable(context_of(alloca), locals->variables.items[number]);
  SourceLocation place = location_of_instruction(alloca, holder);
  return place.line ? place : location_of_function(holder);
}
