#include "analysis/ir/module.h"

#include "analysis/ir/llvm.h"
#include "analysis/ir/text_age.h"
#include "analysis/read/bitstream.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Support.h>
#include <llvm/Config/llvm-config.h>
#include <pthread.h>
#include <stdio.h>

typedef struct {
  size_t end; // Of the unit's last block, which padding may follow.
  // The first string table after the module, if it lies beyond the unit.
  Text string_table;
} Layout;

static bool find_layout(const Input *input, Layout *layout, Error *error) {
  SCOPED(bitstream_free) Bitstream cursor = {0};
  bitstream_open(&cursor, input->stream, input->begin, input->stream.size);
  *layout = (Layout){.end = larger(input->begin, BITSTREAM_MAGIC_SIZE)};
  bool has_strings = false;
  while (!(has_strings && layout->end >= input->end) && bitstream_next(&cursor) == ENTRY_BLOCK) {
    size_t begin = cursor.entry_start / 8;
    uint32_t block = cursor.next_block_id;
    bitstream_skip_block(&cursor);
    size_t end = cursor.bits.position / 8;
    if (begin < input->end) {
      layout->end = end;
      has_strings = block == BLOCK_STRING_TABLE || (has_strings && block != BLOCK_MODULE);
    } else if (block == BLOCK_STRING_TABLE) {
      layout->string_table = text_slice(input->stream, begin, end);
      break;
    }
  }
  return bitstream_check(&cursor, error);
}

bool module_bytes(const Input *input, Arena *arena, Text *bytes, Error *error) {
  Layout layout;
  if (!find_layout(input, &layout, error))
    return false;
  if (input->begin == 0 && layout.string_table.size == 0) {
    *bytes = text_slice(input->stream, 0, layout.end);
    return true;
  }
  Text blocks = text_slice(input->stream, larger(input->begin, BITSTREAM_MAGIC_SIZE), layout.end);
  size_t size = BITSTREAM_MAGIC_SIZE + blocks.size + layout.string_table.size;
  char *joined = ARENA_NEW(arena, char, size, error);
  if (!joined)
    return false;
  char *end = mempcpy(joined, input->stream.data, BITSTREAM_MAGIC_SIZE);
  end = mempcpy(end, blocks.data, blocks.size);
  if (layout.string_table.size)
    memcpy(end, layout.string_table.data, layout.string_table.size);
  *bytes = (Text){joined, size};
  return true;
}

uint64_t producer_llvm_version(Text producer) {
  Text digits;
  uint64_t major = 0;
  bool is_known = text_consume(&producer, TEXT("LLVM")) && text_next(&producer, '.', &digits) &&
                  text_to_unsigned(digits, &major);
  return is_known ? major : 0;
}

// A module is named after its buffer. This is the name that LLVM's tools give to piped input.
#define BUFFER_NAME "<stdin>"

// Left to itself, the reader verifies a module that has debug info, and aborts if it is broken.
static void configure_llvm(void) {
  static const char *const options[] = {"irstat-worker", "-disable-auto-upgrade-debug-info"};
  LLVMParseCommandLineOptions(COUNT_OF(options), options, NULL);
}

// Without a handler, LLVM prints an error and exits.
static void keep_first_error(LLVMDiagnosticInfoRef diagnostic, void *context) {
  Error *first = context;
  if (LLVMGetDiagInfoSeverity(diagnostic) != LLVMDSError || first->code != ERROR_NONE)
    return;
  SCOPED(message_free) char *message = LLVMGetDiagInfoDescription(diagnostic);
  error_set(first, ERROR_BAD_BITCODE, "%.*s", TEXT_ARGS(text_trim(text_of(message))));
}

static bool check_diagnostics(LLVMContextRef context, ErrorCode code, const char *what,
                              Error *error) {
  const Error *first = LLVMContextGetDiagnosticContext(context);
  return first->code == ERROR_NONE || FAIL(error, code, "%s: %s", what, first->message);
}

bool module_check_diagnostics(LLVMModuleRef module, ErrorCode code, const char *what,
                              Error *error) {
  return check_diagnostics(LLVMGetModuleContext(module), code, what, error);
}

// The context's modules go with it.
static void release_context(void *context) {
  LLVMContextDispose(context);
}

static LLVMContextRef create_context(Arena *arena, Error *error) {
  static pthread_once_t configured = PTHREAD_ONCE_INIT;
  pthread_once(&configured, configure_llvm);
  Error *first_error = ARENA_NEW(arena, Error, 1, error);
  if (!first_error)
    return NULL;
  LLVMContextRef context = LLVMContextCreate();
  LLVMContextSetDiagnosticHandler(context, keep_first_error, first_error);
  return arena_adopt(arena, context, release_context, error) ? context : NULL;
}

// LLVM skips some records and flags that it does not know, so newer bitcode is not even tried.
static bool check_producer(const Input *input, Arena *arena, Error *error) {
  ModuleIdentity identity = {0};
  bool whole = bitstream_identify(input->stream, input->begin, input->end, arena, &identity, error);
  if (producer_llvm_version(identity.producer) > LLVM_VERSION_MAJOR)
    return FAIL(error, ERROR_UNSUPPORTED_VERSION,
                "the bitcode is from %.*s, and this irstatd reads up to LLVM " LLVM_VERSION_STRING
                "; build irstatd with a newer LLVM, or the module with an older compiler",
                TEXT_ARGS(identity.producer));
  return whole;
}

static bool parse_bitcode(const Input *input, LLVMContextRef context, Arena *arena,
                          LLVMModuleRef *module, Error *error) {
  Text bytes;
  if (!check_producer(input, arena, error) || !module_bytes(input, arena, &bytes, error)) {
    if (error->code == ERROR_BAD_BITSTREAM)
      error->code = ERROR_BAD_BITCODE;
    return false;
  }
  LLVMMemoryBufferRef buffer =
      LLVMCreateMemoryBufferWithMemoryRange(bytes.data, bytes.size, BUFFER_NAME, false);
  bool failed = LLVMParseBitcodeInContext2(context, buffer, module);
  LLVMDisposeMemoryBuffer(buffer);
  return check_diagnostics(context, ERROR_BAD_BITCODE, "LLVM cannot read the module", error) &&
         (!failed || FAIL(error, ERROR_BAD_BITCODE, "LLVM cannot read the module"));
}

// LLVM's message is "NAME:LINE:COLUMN: error: CAUSE", and then a copy of that line.
static bool fail_parsing(Text message, Error *error) {
  Text cause = {0};
  Text line;
  Text column;
  text_next(&message, '\n', &cause);
  if (!text_consume(&cause, TEXT(BUFFER_NAME ":")) || !text_next(&cause, ':', &line) ||
      !text_next(&cause, ':', &column) || !text_consume(&cause, TEXT(" error: ")))
    return FAIL(error, ERROR_BAD_BITCODE, "LLVM cannot read the IR: %.*s", TEXT_ARGS(cause));
  return FAIL(error, ERROR_BAD_BITCODE, "line %.*s, column %.*s: %.*s", TEXT_ARGS(line),
              TEXT_ARGS(column), TEXT_ARGS(cause));
}

static bool parse_text(const Input *input, LLVMContextRef context, LLVMModuleRef *module,
                       Error *error) {
  Text text = text_without_bom(input->stream);
  // The parser needs a NUL after the text, hence the copy. It also frees the buffer.
  LLVMMemoryBufferRef buffer =
      LLVMCreateMemoryBufferWithMemoryRangeCopy(text.data, text.size, BUFFER_NAME);
  if (!buffer)
    return FAIL_MEMORY(error);
  SCOPED(message_free) char *message = NULL;
  if (LLVMParseIRInContext(context, buffer, module, &message))
    return fail_parsing(text_of(message), error) || text_ir_blame_version(text, error);
  return check_diagnostics(context, ERROR_BAD_BITCODE, "LLVM cannot read the module", error);
}

static Text first_invalid_function(LLVMModuleRef module) {
  Text name = {0};
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function && !name.size;
       function = LLVMGetNextFunction(function))
    if (!LLVMIsDeclaration(function) && LLVMVerifyFunction(function, LLVMReturnStatusAction))
      name.data = LLVMGetValueName2(function, &name.size);
  return name;
}

static bool verify(LLVMModuleRef module, Error *error) {
  if (!LLVMVerifyModule(module, LLVMReturnStatusAction, NULL))
    return true;
  // As in opt, a module whose only fault is its debug info goes on without it.
  LLVMStripModuleDebugInfo(module);
  SCOPED(message_free) char *message = NULL;
  if (!LLVMVerifyModule(module, LLVMReturnStatusAction, &message))
    return true;
  Text report = text_of(message);
  Text cause = {0};
  text_next(&report, '\n', &cause);
  Text function = first_invalid_function(module);
  return FAIL(error, ERROR_BAD_BITCODE, "the module is not valid IR%s%.*s: %.*s",
              function.size ? " in function " : "", TEXT_ARGS(function), TEXT_ARGS(cause));
}

LLVMModuleRef module_load(const Input *input, Arena *arena, Error *error) {
  LLVMContextRef context = create_context(arena, error);
  if (!context)
    return NULL;
  LLVMModuleRef module = NULL;
  bool parsed = input->kind == KIND_TEXT_IR ? parse_text(input, context, &module, error)
                                            : parse_bitcode(input, context, arena, &module, error);
  return parsed && verify(module, error) ? module : NULL;
}

static void release_message(void *message) {
  LLVMDisposeMessage(message);
}

bool module_print(LLVMModuleRef module, Arena *arena, Text *text, Error *error) {
  char *printed = LLVMPrintModuleToString(module);
  if (!printed)
    return FAIL_MEMORY(error);
  *text = text_of(printed);
  return arena_adopt(arena, printed, release_message, error);
}

const char *linked_llvm_version(void) {
  static char version[40];
  unsigned major = 0;
  unsigned minor = 0;
  unsigned patch = 0;
  LLVMGetVersion(&major, &minor, &patch);
  (void)snprintf(version, sizeof version, "%u.%u.%u", major, minor, patch);
  return version;
}
