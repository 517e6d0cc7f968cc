#include "analysis/base/arena.h"
#include "analysis/base/buffer.h"
#include "analysis/instrument/instrument.h"
#include "analysis/ir/llvm.h"
#include "analysis/ir/module.h"
#include "analysis/ir/optimize.h"
#include "analysis/runtime/abi.h"

#include <llvm-c/Types.h>

// Makes a module that was compiled for an executable fit for a shared library too, as -fPIC would.

#define FLAGS "llvm.module.flags"

enum { FLAG_BEHAVIOUR, FLAG_NAME, FLAG_VALUE, FLAG_PART_COUNT };
enum { BEHAVIOUR_MINIMUM = 8, LEVEL_BIG = 2 };

static bool has_flag(LLVMModuleRef module, const char *name) {
  return LLVMGetModuleFlag(module, name, strlen(name)) != NULL;
}

static LLVMMetadataRef flag_number(LLVMModuleRef module, unsigned number) {
  LLVMTypeRef type = LLVMInt32TypeInContext(LLVMGetModuleContext(module));
  return LLVMValueAsMetadata(LLVMConstInt(type, number, false));
}

// LLVMAddModuleFlag lacks the behaviour that compilers give this flag, and linkers compare them.
static void add_pic_level(LLVMModuleRef module) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  LLVMMetadataRef parts[] = {flag_number(module, BEHAVIOUR_MINIMUM),
                             LLVMMDStringInContext2(context, "PIC Level", strlen("PIC Level")),
                             flag_number(module, LEVEL_BIG)};
  LLVMMetadataRef flag = LLVMMDNodeInContext2(context, parts, COUNT_OF(parts));
  LLVMAddNamedMetadataOperand(module, FLAGS, LLVMMetadataAsValue(context, flag));
}

static bool clear_executable_flags(LLVMModuleRef module, Arena *arena, Error *error) {
  static const char *const names[] = {"PIE Level", "direct-access-external-data", NULL};
  unsigned count = LLVMGetNamedMetadataNumOperands(module, FLAGS);
  LLVMValueRef *flags = ARENA_NEW(arena, LLVMValueRef, count, error);
  if (!flags)
    return false;
  LLVMGetNamedMetadataOperands(module, FLAGS, flags);
  for (unsigned i = 0; i < count; i++) {
    unsigned size = 0;
    const char *name = LLVMGetMDString(LLVMGetOperand(flags[i], FLAG_NAME), &size);
    if (text_is_among((Text){name, size}, names))
      LLVMReplaceMDNodeOperandWith(flags[i], FLAG_VALUE, flag_number(module, 0));
  }
  return true;
}

// In printed IR the word follows the linkage, in a line that starts with "define", "declare" or
// "@NAME =". Quotes and line ends within names and strings are escaped.
static void append_without_dso_local(Buffer *out, Text line) {
  static const char *const starts[] = {"define", "declare", "=", NULL};
  enum { WORDS_TO_SEARCH = 2 }; // Not counting the metadata that "declare" may have.
  Text rest = line;
  Text word = {0};
  if (text_consume(&rest, TEXT("@")))
    text_next(&rest, text_consume(&rest, TEXT("\"")) ? '"' : ' ', &word);
  bool is_quoted = text_starts_with(line, TEXT("@\""));
  bool is_global = (!is_quoted || text_consume(&rest, TEXT(" "))) && text_next(&rest, ' ', &word) &&
                   text_is_among(word, starts);
  for (size_t seen = 0; is_global && seen < WORDS_TO_SEARCH && text_next(&rest, ' ', &word);) {
    if (text_is(word, "dso_local")) {
      buffer_append(out, text_slice(line, 0, (size_t)(word.data - line.data)));
      line = rest;
    }
    is_global = !text_is(word, "dso_local") && !text_contains(word, TEXT("\""));
    seen += !text_starts_with(word, TEXT("!"));
  }
  buffer_append(out, line);
  buffer_append_byte(out, '\n');
}

// dso_local promises that no other library replaces a symbol or moves it out of reach. The C API
// can neither read nor clear it, which leaves the way through text.
static LLVMModuleRef without_dso_local(LLVMModuleRef module, Arena *arena, Error *error) {
  SCOPED(message_free) char *printed = LLVMPrintModuleToString(module);
  SCOPED(buffer_free) Buffer edited = {0};
  if (!printed) {
    FAIL_MEMORY(error);
    return NULL;
  }
  for (Text rest = text_of(printed), line; text_next(&rest, '\n', &line);)
    append_without_dso_local(&edited, line);
  Input input = {.kind = KIND_TEXT_IR, .stream = buffer_text(&edited)};
  return buffer_check(&edited, error) ? module_load(&input, arena, error) : NULL;
}

// Gives the module itself, or a copy in the arena that takes its place.
static LLVMModuleRef position_independent(LLVMModuleRef module, Arena *arena, Error *error) {
  if (!has_flag(module, "PIC Level"))
    add_pic_level(module);
  else if (!has_flag(module, "PIE Level"))
    return module;
  return clear_executable_flags(module, arena, error) ? without_dso_local(module, arena, error)
                                                      : NULL;
}

// ---- Preparing

// Any version of the interface counts, and this name survives optimizing and linking.
static bool check_not_instrumented(LLVMModuleRef module, Error *error) {
  EACH_FUNCTION(function, module) {
    Text name = name_of(function);
    if (text_starts_with(name, TEXT("irstat_v")) && text_ends_with(name, TEXT("_register")))
      return FAIL(error, ERROR_ANALYSIS_FAILED, "%s",
                  LLVMIsDeclaration(function)
                      ? "the module is already instrumented; give the one that the compiler made"
                      : "the module holds the profiling runtime, which cannot be instrumented");
  }
  return true;
}

static bool fail_target(LLVMModuleRef module, Error *error) {
  return FAIL(error, ERROR_UNKNOWN_TARGET,
              "the profiling runtime needs a 64-bit target with POSIX threads, and the module is "
              "for '%.*s'",
              TEXT_ARGS(text_of(LLVMGetTarget(module))));
}

static bool settle_target(LLVMModuleRef module, Arena *arena, LLVMTargetMachineRef *machine,
                          Error *error) {
  static const char *const without_threads[] = {"amdgcn", "nvptx", "spir",
                                                "bpf",    "wasm",  "windows"};
  for (size_t i = 0; i < COUNT_OF(without_threads); i++)
    if (strstr(LLVMGetTarget(module), without_threads[i]))
      return fail_target(module, error);
  if (!(*machine = target_machine(module, TARGET_POSITION_INDEPENDENT, arena, error)))
    return false;
  SCOPED(message_free) char *triple = LLVMGetTargetMachineTriple(*machine);
  if (!*LLVMGetTarget(module))
    LLVMSetTarget(module, triple);
  target_supply_layout(module, *machine);
  return LLVMPointerSize(LLVMGetModuleDataLayout(module)) == IRSTAT_WORD_SIZE ||
         fail_target(module, error);
}

// A coroutine may resume on another thread. Once it is split, each part finds its own counters.
static bool split_coroutines(Instrumentable prepared, Error *error) {
  EACH_FUNCTION(function, prepared.module) {
    if (function_has_attribute(function, "presplitcoroutine"))
      return pipeline_run(prepared.module, "coro-early,cgscc(coro-split),coro-cleanup",
                          prepared.machine, NULL, error);
  }
  return true;
}

// clang leaves vectorizing and unrolling to the link when it compiles with -flto, and gives only
// such modules this flag.
static bool finish_optimizing(Instrumentable *prepared, Error *error) {
  prepared->was_for_lto = has_flag(prepared->module, "EnableSplitLTOUnit");
  return !prepared->was_for_lto ||
         pipeline_run(prepared->module, "thinlto<O2>", prepared->machine, NULL, error);
}

bool instrument_prepare(LLVMModuleRef module, Arena *arena, Instrumentable *prepared,
                        Error *error) {
  return check_not_instrumented(module, error) &&
         settle_target(module, arena, &prepared->machine, error) &&
         (prepared->module = position_independent(module, arena, error)) &&
         finish_optimizing(prepared, error) && split_coroutines(*prepared, error);
}
