// LLVM upgrades thousands of old intrinsics, and the list grows with each release. So this file has
// no list of them: it declares the intrinsic in an empty module, and asks the linked LLVM.
#include "analysis/direct/intrinsics.h"

#include "analysis/direct/linked_llvm.h"
#include "analysis/direct/types.h"
#include "analysis/ir/intrinsic_upgrade.h"

#include <llvm-c/Core.h>
#include <xxhash.h>

// An intrinsic has a bit for each parameter in `literal_arguments`.
enum { MAX_MEMBERS = 65, MAX_TYPE_DEPTH = 4, ANSWER_SLOTS = 4096 };

typedef struct {
  uint64_t question; // A hash of the name and the type.
  bool is_current;
  uint64_t literal_arguments;
} KnownIntrinsic;

static LLVMTypeRef real_type(LLVMContextRef context, unsigned variant) {
  static LLVMTypeRef (*const makers[])(LLVMContextRef) = {
      [TYPE_RECORD_HALF] = LLVMHalfTypeInContext,
      [TYPE_RECORD_BFLOAT] = LLVMBFloatTypeInContext,
      [TYPE_RECORD_FLOAT] = LLVMFloatTypeInContext,
      [TYPE_RECORD_DOUBLE] = LLVMDoubleTypeInContext,
      [TYPE_RECORD_X86_FP80] = LLVMX86FP80TypeInContext,
      [TYPE_RECORD_FP128] = LLVMFP128TypeInContext,
      [TYPE_RECORD_PPC_FP128] = LLVMPPCFP128TypeInContext};
  return makers[variant](context);
}

// NULL for a type that is not worth asking about. LLVM rewrites calls that give a named struct.
// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded.
static LLVMTypeRef llvm_type(LLVMContextRef context, const IrType *type, unsigned depth) {
  LLVMTypeRef members[MAX_MEMBERS] = {0};
  if (type->is_named || type->member_count > MAX_MEMBERS || depth > MAX_TYPE_DEPTH)
    return NULL;
  unsigned count = (unsigned)type->member_count;
  for (unsigned index = 0; index < count; index++)
    if (!(members[index] = llvm_type(context, type->members[index], depth + 1)))
      return NULL;
  switch (type->kind) {
  case IR_VOID:
    return LLVMVoidTypeInContext(context);
  case IR_METADATA:
    return LLVMMetadataTypeInContext(context);
  case IR_TOKEN:
    return LLVMTokenTypeInContext(context);
  case IR_INTEGER:
    return LLVMIntTypeInContext(context, (unsigned)type->size);
  case IR_REAL:
    return real_type(context, type->variant);
  case IR_POINTER:
    return LLVMPointerTypeInContext(context, (unsigned)type->size);
  case IR_VECTOR:
    return (type->variant ? LLVMScalableVectorType : LLVMVectorType)(members[0],
                                                                     (unsigned)type->size);
  case IR_STRUCT:
    return LLVMStructTypeInContext(context, members, count, (LLVMBool)type->variant);
  case IR_FUNCTION:
    return LLVMFunctionType(members[0], members + 1, count - 1, (LLVMBool)type->variant);
  case IR_AMX:
    return LLVMX86AMXTypeInContext(context);
  default:
    return NULL;
  }
}

static void ask_llvm(const Global *function, KnownIntrinsic *known) {
  LLVMContextRef context = LLVMContextCreate();
  LLVMTypeRef type = llvm_type(context, function->content, 0);
  if (type) {
    Text name = function->symbol.name;
    known->is_current = intrinsic_is_current(type, name.data, name.size, &known->literal_arguments);
  }
  LLVMContextDispose(context);
}

// Modules have the same few intrinsics, and asking takes as long as reading a small one. So the
// latest known_intrinsics are kept.
static const KnownIntrinsic *known_for(const Global *function) {
  static _Thread_local KnownIntrinsic known_intrinsics[ANSWER_SLOTS];
  Text name = function->symbol.name;
  uint64_t question = XXH3_64bits_withSeed(name.data, name.size, function->content->identity);
  KnownIntrinsic *known = &known_intrinsics[question % ANSWER_SLOTS];
  if (known->question != question) {
    *known = (KnownIntrinsic){.question = question};
    ask_llvm(function, known);
  }
  return known;
}

static bool is_debug_intrinsic(const Global *function) {
  static const struct {
    const char *name;
    size_t parameters;
  } known[] = {{"llvm.dbg.declare", 3},
               {"llvm.dbg.value", 3},
               {"llvm.dbg.addr", 3},
               {"llvm.dbg.assign", 6},
               {"llvm.dbg.label", 1}};
  const IrType *type = function->content;
  bool suits = type->members[0]->kind == IR_VOID && !type->variant;
  for (size_t index = 1; index < type->member_count; index++)
    suits &= type->members[index]->kind == IR_METADATA;
  for (size_t index = 0; suits && index < COUNT_OF(known); index++)
    if (text_is(function->symbol.name, known[index].name))
      return type->member_count == 1 + known[index].parameters;
  return false;
}

// In the form that LLVM 22 has, or in the one before it.
static bool is_lifetime_marker(const Global *function) {
  Text name = function->symbol.name;
  const IrType *type = function->content;
  size_t count = type->member_count;
  return (text_starts_with(name, TEXT("llvm.lifetime.start.")) ||
          text_starts_with(name, TEXT("llvm.lifetime.end."))) &&
         (count == 2 || (count == 3 && type->members[1]->kind == IR_INTEGER)) && !type->variant &&
         type->members[0]->kind == IR_VOID && type->members[count - 1]->kind == IR_POINTER;
}

// LLVM turns the calls of Objective-C's runtime into intrinsics if it finds a mark in the metadata.
static bool may_become_intrinsic(Text name) {
  return text_is(name, "clang.arc.use") ||
         (text_starts_with(name, TEXT("objc_")) && !text_starts_with(name, TEXT("objc_msg")));
}

void intrinsic_classify(Reader *reader, Global *function) {
  if (!is_intrinsic_name(function->symbol.name)) {
    require(reader, !may_become_intrinsic(function->symbol.name), "a function may be upgraded");
    return;
  }
  if (!require(reader, function->is_declaration, "an intrinsic has a body"))
    return;
  // The arguments of these must agree between functions, which only the verifier checks.
  require(reader, !text_starts_with(function->symbol.name, TEXT("llvm.local")),
          "an intrinsic reaches into another function");
  if (is_debug_intrinsic(function)) {
    function->calls = CALLS_DEBUG;
  } else if (!LIFETIME_MARKERS_HAVE_A_SIZE && is_lifetime_marker(function)) {
    function->calls = function->content->member_count == 2 ? CALLS_LIFETIME : CALLS_OLD_LIFETIME;
  } else if (text_starts_with(function->symbol.name, TEXT("llvm.julia."))) {
    // Julia's compiler has intrinsics of its own, which LLVM neither knows nor touches.
    function->calls = CALLS_INTRINSIC;
  } else {
    const KnownIntrinsic *known = known_for(function);
    require(reader, known->is_current, "an intrinsic is unknown, or is upgraded");
    function->calls = CALLS_INTRINSIC;
    function->literal_arguments = known->literal_arguments;
    function->needs_variadic_caller =
        text_starts_with(function->symbol.name, TEXT("llvm.va_start"));
  }
}
