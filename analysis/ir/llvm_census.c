#include "analysis/ir/llvm_census.h"

#include "analysis/base/interner.h"
#include "analysis/census/body.h"
#include "analysis/ir/definitions.h"
#include "analysis/ir/llvm.h"

#include <llvm-c/Core.h>
#include <llvm-c/Types.h>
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

// Counts the operands that name a function, by LLVM's use lists.

typedef struct {
  LLVMValueRef function;
  uint32_t uses;
  // Constants are unique, so one that names the function is one use however often it appears.
  Interner seen;
  ARRAY(LLVMValueRef) pending;
} SelfSearch;

static void self_search_free(SelfSearch *search) {
  interner_free(&search->seen);
  array_free(&search->pending);
}

static bool search_operands(SelfSearch *search, LLVMValueRef user, Error *error) {
  unsigned count = (unsigned)LLVMGetNumOperands(user);
  for (unsigned index = 0; index < count; index++) {
    LLVMValueRef operand = LLVMGetOperand(user, index);
    search->uses += operand == search->function;
    if (!LLVMIsAConstant(operand) || LLVMIsAGlobalValue(operand) || !LLVMGetNumOperands(operand))
      continue;
    size_t seen_before = search->seen.keys.count;
    size_t number;
    if (!interner_add(&search->seen, KEY_OF(operand), &number, error) ||
        (number == seen_before && !ARRAY_PUSH(&search->pending, operand, error)))
      return false;
  }
  return true;
}

static bool search_function(SelfSearch *search, Error *error) {
  // A function's own operands are its personality, prefix and prologue.
  if (!search_operands(search, search->function, error))
    return false;
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(search->function); block;
       block = LLVMGetNextBasicBlock(block))
    for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction;
         instruction = LLVMGetNextInstruction(instruction))
      if (!search_operands(search, instruction, error))
        return false;
  while (search->pending.count)
    if (!search_operands(search, search->pending.items[--search->pending.count], error))
      return false;
  return true;
}

// Spares most functions the search: all their users are instructions elsewhere.
static bool may_use_itself(LLVMValueRef function) {
  for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    if (!LLVMIsAInstruction(user) ||
        LLVMGetBasicBlockParent(LLVMGetInstructionParent(user)) == function)
      return true;
  }
  return false;
}

// Sets the symbol's `references` and `self_references`.
static bool uses_count(LLVMValueRef function, Symbol *symbol, Error *error) {
  SCOPED(self_search_free) SelfSearch search = {.function = function};
  if (may_use_itself(function) && !search_function(&search, error))
    return false;
  symbol->self_references = search.uses;
  for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
    symbol->references++;
  return true;
}

// ---- The translation

typedef struct {
  Body body;
  Interner globals; // Those that have been met, which `symbols` describes.
  ARRAY(Symbol *) symbols;
  Interner blocks; // Of the function.
  Arena *arena;    // Holds the symbols.
} Translator;

static void translator_free(Translator *translator) {
  body_free(&translator->body);
  interner_free(&translator->globals);
  array_free(&translator->symbols);
  interner_free(&translator->blocks);
}

static OperandKind kind_of(LLVMValueRef operand) {
  switch (LLVMGetValueKind(operand)) {
  case LLVMFunctionValueKind:
  case LLVMGlobalAliasValueKind:
  case LLVMGlobalIFuncValueKind:
  case LLVMGlobalVariableValueKind:
    return OPERAND_GLOBAL;
  case LLVMConstantIntValueKind:
    return OPERAND_INTEGER;
  case LLVMConstantFPValueKind:
    return OPERAND_REAL;
  case LLVMBasicBlockValueKind:
    return OPERAND_BLOCK;
  case LLVMInlineAsmValueKind:
    return OPERAND_ASSEMBLY;
  case LLVMArgumentValueKind:
    return OPERAND_ARGUMENT;
  case LLVMMetadataAsValueValueKind:
    return OPERAND_METADATA;
  default:
    // The C API gives an instruction's kind to constants that it has no name for, such as no_cfi.
    return LLVMIsConstant(operand) ? OPERAND_OTHER_CONSTANT : OPERAND_INSTRUCTION;
  }
}

static TypeClass scalar_class(LLVMTypeKind kind) {
  switch (kind) {
  case LLVMIntegerTypeKind:
    return CLASS_INTEGER;
  case LLVMPointerTypeKind:
    return CLASS_POINTER;
  case LLVMFloatTypeKind:
    return CLASS_FLOAT;
  case LLVMHalfTypeKind:
  case LLVMBFloatTypeKind:
  case LLVMDoubleTypeKind:
  case LLVMX86_FP80TypeKind:
  case LLVMFP128TypeKind:
  case LLVMPPC_FP128TypeKind:
    return CLASS_OTHER_REAL;
  default:
    return CLASS_OTHER;
  }
}

static TypeClass class_of(LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  if (kind == LLVMVectorTypeKind || kind == LLVMScalableVectorTypeKind)
    return vector_class(scalar_class(LLVMGetTypeKind(LLVMGetElementType(type))));
  return scalar_class(kind);
}

static Symbol *symbol_of(Translator *translator, LLVMValueRef global, Error *error) {
  size_t number = 0;
  if (!interner_add(&translator->globals, KEY_OF(global), &number, error))
    return NULL;
  if (number < translator->symbols.count)
    return translator->symbols.items[number];
  Symbol *symbol = ARENA_NEW(translator->arena, Symbol, 1, error);
  if (!symbol || !ARRAY_PUSH(&translator->symbols, symbol, error))
    return NULL;
  LLVMLinkage linkage = LLVMGetLinkage(global);
  symbol->name = name_of(global);
  symbol->has_body = LLVMIsAFunction(global) && !LLVMIsDeclaration(global);
  symbol->is_visible = linkage != LLVMInternalLinkage && linkage != LLVMPrivateLinkage;
  return symbol;
}

static bool describe_call(Translator *translator, LLVMValueRef call, Instruction *instruction,
                          Error *error) {
  LLVMValueRef callee = LLVMGetCalledValue(call);
  instruction->argument_count = LLVMGetNumArgOperands(call);
  instruction->calls_as_declared =
      LLVMIsAFunction(callee) && LLVMGlobalGetValueType(callee) == LLVMGetCalledFunctionType(call);
  if (!LLVMIsAGlobalValue(callee))
    return true;
  instruction->callee = symbol_of(translator, callee, error);
  return instruction->callee != NULL;
}

static bool add_operands(Body *body, LLVMValueRef source, const Instruction *instruction,
                         Error *error) {
  for (uint32_t index = 0; index < instruction->operand_count; index++) {
    // LLVM has a call's arguments first and its callee last, so this moves the arguments behind it.
    LLVMValueRef operand =
        LLVMGetOperand(source, (index + instruction->argument_count) % instruction->operand_count);
    if (!ARRAY_PUSH(&body->operands, ((Operand){kind_of(operand), class_of(operand)}), error))
      return false;
  }
  return true;
}

static bool add_instruction(Translator *translator, LLVMValueRef source, Error *error) {
  Body *body = &translator->body;
  unsigned opcode = 0;
  if (!opcode_of(source, &opcode, error))
    return false;
  Instruction instruction = {.first_operand = (uint32_t)body->operands.count,
                             .operand_count = (uint32_t)LLVMGetNumOperands(source),
                             .opcode = (uint8_t)opcode,
                             .result = class_of(source)};
  return (!opcode_is_call(opcode) || describe_call(translator, source, &instruction, error)) &&
         add_operands(body, source, &instruction, error) &&
         ARRAY_PUSH(&body->instructions, instruction, error);
}

static bool add_block(Translator *translator, LLVMBasicBlockRef block, Error *error) {
  FlowGraph *graph = &translator->body.graph;
  EACH_INSTRUCTION(instruction, block) {
    if (!add_instruction(translator, instruction, error))
      return false;
  }
  LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
  for (unsigned edge = 0; edge < LLVMGetNumSuccessors(terminator); edge++) {
    LLVMBasicBlockRef target = LLVMGetSuccessor(terminator, edge);
    size_t number = 0;
    if (!interner_find(&translator->blocks, KEY_OF(target), &number))
      return FAIL(error, ERROR_BAD_BITCODE, "a branch leaves its function");
    if (!ARRAY_PUSH(&graph->successors, (uint32_t)number, error))
      return false;
  }
  return flow_graph_add_block(graph, error);
}

static bool translate(Translator *translator, LLVMValueRef function, Error *error) {
  Symbol *symbol = symbol_of(translator, function, error);
  if (!symbol || !uses_count(function, symbol, error) ||
      !body_start(&translator->body, symbol, error))
    return false;
  interner_free(&translator->blocks);
  EACH_BLOCK(block, function) {
    size_t number = 0;
    if (!interner_add(&translator->blocks, KEY_OF(block), &number, error))
      return false;
  }
  EACH_BLOCK(block, function) {
    if (!add_block(translator, block, error))
      return false;
  }
  return body_finish(&translator->body, error);
}

ModuleCensus *llvm_module_census(LLVMModuleRef module, Arena *arena, Error *error) {
  SCOPED(translator_free) Translator translator = {.arena = arena};
  Definitions definitions;
  if (!definitions_list(module, arena, &definitions, error))
    return NULL;
  ModuleCensus *counted = module_census_new(definitions.count, arena, error);
  for (size_t index = 0; counted && index < definitions.count; index++) {
    const Definition *definition = &definitions.items[index];
    if (!translate(&translator, definition->function, error) ||
        !module_census_add(counted, definition->name, &translator.body, error))
      return NULL;
    census_count_uses(&counted->functions[index].census, translator.body.function);
  }
  return counted;
}

bool llvm_function_census(LLVMValueRef function, Census *census, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  SCOPED(translator_free) Translator translator = {.arena = &arena};
  if (!translate(&translator, function, error) || !census_take(&translator.body, census, error))
    return false;
  census_count_uses(census, translator.body.function);
  return true;
}
