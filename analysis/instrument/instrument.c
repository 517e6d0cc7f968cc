// Runs the stages, and adds what introduces the module to the runtime.
#include "analysis/instrument/stages.h"
#include "analysis/instrument/structors.h"
#include "analysis/ir/llvm.h"

#include <llvm-c/Analysis.h>

static void instrumenter_free(Instrumenter *instrumenter) {
  builder_free(&instrumenter->builder);
  arena_free(&instrumenter->arena);
  array_free(&instrumenter->bodies);
  module_description_free(&instrumenter->description);
  locals_free(&instrumenter->locals);
  interner_free(&instrumenter->sites);
  interner_free(&instrumenter->variables);
  array_free(&instrumenter->globals);
  interner_free(&instrumenter->locations);
  array_free(&instrumenter->frames);
}

// The record's contents are known only at the end.
static void declare_globals(Instrumenter *instrumenter) {
  Builder *builder = &instrumenter->builder;
  LLVMTypeRef word = builder->word;
  LLVMTypeRef pointer = builder->pointer;
  LLVMTypeRef members[] = {pointer, pointer, word, word, word, word, word, word, pointer, word};
  _Static_assert(COUNT_OF(members) * IRSTAT_WORD_SIZE == sizeof(IrstatModule), "see abi.h");
  LLVMTypeRef type = LLVMStructTypeInContext(builder->context, members, COUNT_OF(members), false);
  instrumenter->record = build_global(builder, "irstat.module", LLVMConstNull(type));
  instrumenter->slot = build_global(builder, "irstat.slot", LLVMConstNull(pointer));
  LLVMSetThreadLocal(instrumenter->slot, true);
}

static LLVMValueRef constant_global(Builder *builder, const char *name, LLVMValueRef value) {
  LLVMValueRef global = build_global(builder, name, value);
  LLVMSetGlobalConstant(global, true);
  return global;
}

static LLVMValueRef table_of_globals(Instrumenter *instrumenter) {
  LLVMValueRef *entries = instrumenter->globals.items;
  size_t count = instrumenter->globals.count;
  return count == 0 ? LLVMConstNull(instrumenter->builder.pointer)
                    : constant_global(&instrumenter->builder, "irstat.globals",
                                      LLVMConstArray2(LLVMTypeOf(entries[0]), entries, count));
}

static bool fill_record(Instrumenter *instrumenter, Error *error) {
  Builder *builder = &instrumenter->builder;
  const InstrumentRequest *request = instrumenter->request;
  const ModuleDescription *description = &instrumenter->description;
  SCOPED(buffer_free) Buffer encoded = {0};
  if (!description_encode(description, request->module_name, request->track, &encoded, error))
    return false;
  LLVMValueRef bytes =
      LLVMConstStringInContext2(builder->context, encoded.data, encoded.size, true);
  LLVMValueRef text = constant_global(builder, "irstat.description", bytes);
  LLVMValueRef members[] = {LLVMConstNull(builder->pointer),
                            text,
                            build_constant(builder, encoded.size),
                            build_constant(builder, request->track),
                            build_constant(builder, description->counters.count),
                            build_constant(builder, description->sites.count),
                            build_constant(builder, description->variables.count),
                            build_constant(builder, description->accesses.count),
                            table_of_globals(instrumenter),
                            build_constant(builder, instrumenter->globals.count)};
  LLVMSetInitializer(instrumenter->record,
                     LLVMConstStructInContext(builder->context, members, COUNT_OF(members), false));
  return true;
}

static bool add_structor(Instrumenter *instrumenter, Structors which, const char *name,
                         const char *entry_point, Error *error) {
  Builder *builder = &instrumenter->builder;
  LLVMValueRef function =
      LLVMAddFunction(builder->module, name, LLVMFunctionType(builder->nothing, NULL, 0, false));
  LLVMSetLinkage(function, LLVMInternalLinkage);
  function_add_attribute(function, "nounwind");
  build_at_end(builder, LLVMAppendBasicBlockInContext(builder->context, function, ""));
  build_call(builder, entry_point, builder->nothing, OPERANDS(instrumenter->record));
  LLVMBuildRetVoid(builder->ir);
  return structors_add(builder->module, which, function, IRSTAT_PRIORITY, error);
}

static void write_before_sudden_exits(Builder *builder, const InstrumentedBody *body) {
  static const char *const without_destructors[] = {
      "_exit",  "_Exit",  "quick_exit", "execl",    "execle",  "execlp", "execv",
      "execve", "execvp", "execvpe",    "execveat", "fexecve", NULL};
  for (size_t i = 0; i < body->count; i++) {
    LLVMValueRef callee = direct_callee(body->instructions[i]);
    if (callee && text_is_among(name_of(callee), without_destructors)) {
      build_before(builder, body->instructions[i]);
      build_call(builder, RUNTIME("write_profile"), builder->nothing, (Operands){0});
    }
  }
}

// Any function may now reach one that writes counters. What is only declared keeps its promises,
// or the code generator would no longer turn sqrt into an instruction.
static void retract_promises(const InstrumentedBody *body) {
  static const char *const promises[] = {"memory", "speculatable", "nosync"};
  for (size_t promise = 0; promise < COUNT_OF(promises); promise++) {
    function_remove_attribute(body->definition.function, promises[promise]);
    for (size_t i = 0; i < body->count; i++) {
      LLVMValueRef callee = direct_callee(body->instructions[i]);
      if (callee && !LLVMIsDeclaration(callee))
        call_remove_attribute(body->instructions[i], promises[promise]);
    }
  }
}

// A selected function may use memory from any other, so track=data follows all allocations.
static bool instrument_bodies(Instrumenter *instrumenter, Error *error) {
  InstrumentedBody *bodies = instrumenter->bodies.items;
  size_t count = instrumenter->bodies.count;
  bool data = tracks_data(instrumenter);
  for (size_t i = 0; i < count; i++) {
    if ((bodies[i].is_selected || tracks(instrumenter, IRSTAT_TRACK_STACKS)) &&
        !instrument_counts(instrumenter, &bodies[i], error))
      return false;
    if (bodies[i].is_selected || data)
      instrument_heap(instrumenter, &bodies[i]);
    if (data && !instrument_stack(instrumenter, &bodies[i], error))
      return false;
    write_before_sudden_exits(&instrumenter->builder, &bodies[i]);
    retract_promises(&bodies[i]);
  }
  for (size_t i = 0; data && i < count; i++)
    if (bodies[i].is_selected)
      instrument_accesses(instrumenter, &bodies[i]);
  return true;
}

static bool verify(LLVMModuleRef module, Error *error) {
  SCOPED(message_free) char *message = NULL;
  return !LLVMVerifyModule(module, LLVMReturnStatusAction, &message) ||
         FAIL(error, ERROR_ANALYSIS_FAILED, "the module cannot take instrumentation: %.*s",
              TEXT_ARGS(text_trim(text_of(message))));
}

bool instrument_module(LLVMModuleRef module, const InstrumentRequest *request, Error *error) {
  SCOPED(instrumenter_free)
  Instrumenter instrumenter = {request, builder_new(module),
                               .layout = LLVMGetModuleDataLayout(module)};
  if (!bodies_find(&instrumenter, error) || !describe_sites(&instrumenter, error))
    return false;
  if (tracks_data(&instrumenter) && (!locals_find(module, &instrumenter.locals, error) ||
                                     !describe_globals(&instrumenter, error)))
    return false;
  declare_globals(&instrumenter);
  return instrument_bodies(&instrumenter, error) && fill_record(&instrumenter, error) &&
         add_structor(&instrumenter, CONSTRUCTORS, "irstat.start", RUNTIME_V2("register"), error) &&
         add_structor(&instrumenter, DESTRUCTORS, "irstat.end", RUNTIME("unregister"), error) &&
         verify(module, error);
}
