#include "analysis/instrument/position_independence.h"

#include "analysis/base/buffer.h"
#include "analysis/ir/llvm.h"
#include "analysis/ir/module.h"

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

LLVMModuleRef position_independent(LLVMModuleRef module, Arena *arena, Error *error) {
  if (!has_flag(module, "PIC Level"))
    add_pic_level(module);
  else if (!has_flag(module, "PIE Level"))
    return module;
  return clear_executable_flags(module, arena, error) ? without_dso_local(module, arena, error)
                                                      : NULL;
}
