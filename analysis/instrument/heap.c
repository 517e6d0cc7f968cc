// Tells the runtime of the calls that allocate and free.
#include "analysis/instrument/allocators.h"
#include "analysis/instrument/stages.h"

static LLVMValueRef build_size(Builder *builder, const AllocatorCall *call) {
  if (call->kind == ALLOCATOR_STRING)
    return build_constant(builder, IRSTAT_SIZE_OF_STRING);
  LLVMValueRef size = build_word(builder, call->size);
  return call->count ? LLVMBuildMul(builder->ir, size, build_word(builder, call->count), "") : size;
}

static LLVMValueRef build_address(Builder *builder, const AllocationSite *site) {
  if (site->call.kind != ALLOCATOR_THROUGH)
    return site->instruction;
  return LLVMBuildSelect(builder->ir, LLVMBuildIsNull(builder->ir, site->instruction, ""),
                         LLVMBuildLoad2(builder->ir, builder->pointer, site->call.out, ""),
                         LLVMConstNull(builder->pointer), "");
}

static void track_site(Instrumenter *instrumenter, InstrumentedBody *body,
                       const AllocationSite *site, uint64_t number) {
  Builder *builder = &instrumenter->builder;
  LLVMValueRef words = body_words(instrumenter, body);
  LLVMValueRef old = site->call.old;
  LLVMValueRef ticket = NULL;
  if (old && tracks_data(instrumenter)) {
    build_before(builder, site->instruction);
    ticket = build_call(builder, RUNTIME("reallocating"), builder->word, OPERANDS(old));
  }
  build_after(builder, site->instruction);
  LLVMValueRef index = build_constant(builder, number);
  LLVMValueRef address = build_address(builder, site);
  LLVMValueRef size = build_size(builder, &site->call);
  if (ticket)
    build_call(builder, RUNTIME("reallocated"), builder->nothing,
               OPERANDS(words, index, address, size, old, ticket));
  else
    build_call(builder, RUNTIME("allocated"), builder->nothing,
               OPERANDS(words, index, address, size));
  if (LLVMIsACallInst(site->instruction))
    LLVMSetTailCallKind(site->instruction, LLVMTailCallKindNone);
}

static void track_free(Builder *builder, LLVMValueRef instruction, const AllocatorCall *call) {
  build_before(builder, instruction);
  if (call->kind == ALLOCATOR_UNMAP)
    build_call(builder, RUNTIME("unmapping"), builder->nothing,
               OPERANDS(call->old, build_size(builder, call)));
  else
    build_call(builder, RUNTIME("freeing"), builder->nothing, OPERANDS(call->old));
}

// Even a site that is not instrumented is described, so that the rest keep their numbers.
bool describe_sites(Instrumenter *instrumenter, Error *error) {
  AllocationSites sites;
  if (!allocation_sites_list(instrumenter->builder.module, &instrumenter->arena, &sites, error))
    return false;
  for (size_t i = 0; i < sites.count; i++) {
    const AllocationSite *site = &sites.items[i];
    size_t number = 0;
    describe_site(&instrumenter->description,
                  location_of_instruction(site->instruction, site->holder), site->call.name);
    if (!interner_add(&instrumenter->sites, KEY_OF(site->instruction), &number, error))
      return false;
  }
  return true;
}

void instrument_heap(Instrumenter *instrumenter, InstrumentedBody *body) {
  for (size_t i = 0; i < body->count; i++) {
    AllocationSite site = {.instruction = body->instructions[i]};
    size_t number = 0;
    if (!allocator_call_of(site.instruction, &site.call))
      continue;
    if (interner_find(&instrumenter->sites, KEY_OF(site.instruction), &number))
      track_site(instrumenter, body, &site, number);
    else if (tracks_data(instrumenter))
      track_free(&instrumenter->builder, site.instruction, &site.call);
  }
}
