// Each thread's tree of call paths; abi.h says how instrumented code walks it. Only its thread adds
// to a tree, and does so under the registry's lock, which keeps signal handlers and the writer out.
#include "analysis/runtime/internal.h"

enum { MOST_PATH_BYTES = 64 << 20 };
enum { PATH_RECORD_WORDS = 6, ALLOCATIONS_RECORD_WORDS = 7 + IRSTAT_FIGURE_COUNT };

// Its IrstatCalls follow it, and then its counters.
typedef struct Path {
  struct Path *next; // Of its module.
  IrstatCallee entry;
  const IrstatCall *caller;
  uint64_t number, depth;
  uint64_t function, first_counter, counter_count, first_call;
} Path;

typedef struct Callee {
  IrstatCallee entry;
  struct Callee *next;
} Callee;

// What one call of one path has allocated. The structure's `global` counts the objects.
typedef struct Allocations {
  struct Allocations *next, *next_of_call;
  const IrstatCall *call;
  Structure structure;
} Allocations;

static const IrstatCallee no_callee = {0, NULL};
static Pool path_pool;
static size_t path_bytes;
static uint64_t path_count;

void paths_start(Thread *thread) {
  thread->first_call.latest = thread->cut_call.latest = &no_callee;
  thread->current_call = &thread->first_call;
}

static void *take_or_abort(size_t size) {
  void *memory = pool_take(&path_pool, size);
  if (!memory) {
    complain("there is no memory for a call path", NULL);
    abort();
  }
  path_bytes += size;
  return memory;
}

static const IrstatCallee *find_callee(const IrstatCall *call, uint64_t key) {
  const Callee *callee = (const Callee *)call->callees;
  while (callee && callee->entry.key != key)
    callee = callee->next;
  return callee ? &callee->entry : NULL;
}

static const IrstatCallee *add_callee(IrstatCall *call, IrstatCallee entry) {
  Callee *callee = (Callee *)take_or_abort(sizeof(Callee));
  callee->entry = entry;
  callee->next = (Callee *)call->callees;
  call->callees = callee;
  return &callee->entry;
}

static Path *path_of(const IrstatCall *call) {
  return (Path *)call->path;
}

static IrstatCallee add_path(Module *module, const Path *shape, uint64_t call_count) {
  Path *path = (Path *)take_or_abort(sizeof(Path) + call_count * sizeof(IrstatCall) +
                                     shape->counter_count * sizeof(uint64_t));
  IrstatCall *calls = (IrstatCall *)(path + 1);
  *path = *shape;
  path->entry.counters = (uint64_t *)(calls + call_count);
  path->number = IRSTAT_FIRST_PATH + path_count++;
  path->depth = path_of(path->caller) ? path_of(path->caller)->depth + 1 : 1;
  path->next = module->paths;
  module->paths = path;
  for (uint64_t i = 0; i < call_count; i++) {
    calls[i].latest = &no_callee;
    calls[i].path = path;
  }
  return path->entry;
}

// A function that is already on the path goes on counting there. Otherwise recursion from two
// places would make a new path at nearly every call.
static IrstatCallee choose_path(Thread *thread, Module *module, Path *shape, uint64_t call_count) {
  const Path *caller = path_of(shape->caller);
  for (const Path *above = caller; above; above = path_of(above->caller))
    if (above->entry.key == shape->entry.key)
      return above->entry;
  if (!caller || (caller->depth < IRSTAT_DEEPEST_PATH && path_bytes < MOST_PATH_BYTES))
    return add_path(module, shape, call_count);
  const IrstatCallee *known = find_callee(&thread->cut_call, shape->entry.key);
  shape->caller = &thread->cut_call;
  return known ? *known : *add_callee(&thread->cut_call, add_path(module, shape, call_count));
}

// The words' own thread, which it still is when a late destructor runs on after its end.
static Thread *thread_of(const uint64_t *words) {
  const Block *block = (const Block *)((const char *)words - offsetof(Block, words));
  return (Thread *)((char *)block->current_call - offsetof(Thread, current_call));
}

uint64_t *irstat_v2_enter(uint64_t *words, uint64_t function, uint64_t first_counter,
                          uint64_t counter_count, uint64_t first_call, uint64_t call_count) {
  Thread *thread = thread_of(words);
  IrstatCall *call = thread->current_call;
  uint64_t key = ((uintptr_t)words << IRSTAT_KEY_SHIFT) + function;
  const IrstatCallee *callee = find_callee(call, key);
  if (!callee) {
    Path shape = {NULL,     {key, NULL},   call,          0,         0,
                  function, first_counter, counter_count, first_call};
    registry_lock();
    callee = add_callee(call, choose_path(thread, module_of(words), &shape, call_count));
    registry_unlock();
  }
  call->latest = callee;
  return callee->counters;
}

Structure *paths_count_allocation(Module *module, uint64_t site, uint64_t size) {
  Structure *whole = &module->structures[site];
  Thread *thread = thread_current();
  IrstatCall *call = thread ? thread->current_call : NULL;
  if (!call)
    return whole;
  Allocations *part = (Allocations *)call->allocations;
  while (part && part->structure.site != whole)
    part = part->next_of_call;
  if (!part) {
    registry_lock();
    part = (Allocations *)take_or_abort(sizeof(Allocations));
    part->call = call;
    part->structure.site = whole;
    part->next_of_call = (Allocations *)call->allocations;
    part->next = module->allocations;
    call->allocations = module->allocations = part;
    registry_unlock();
  }
  part->structure.global.allocations++;
  part->structure.global.bytes += size;
  return &part->structure;
}

void paths_restart_in_child(Module *module) {
  for (Path *path = module->paths; path; path = path->next)
    memset(path->entry.counters, 0, path->counter_count * sizeof(uint64_t));
  for (Allocations *part = module->allocations; part; part = part->next)
    structure_restart_in_child(&part->structure);
}

// ---- Writing

size_t paths_most_words(const Module *module) {
  size_t words = 0;
  for (const Path *path = module->paths; path; path = path->next)
    words += PATH_RECORD_WORDS + 2 * path->counter_count;
  for (const Allocations *part = module->allocations; part; part = part->next)
    words += ALLOCATIONS_RECORD_WORDS;
  return words;
}

static void add_to_value(unsigned char *values, uint64_t index, uint64_t amount) {
  unsigned char *value = values + index * IRSTAT_WORD_SIZE;
  encode_word(value, irstat_word_at(value) + amount);
}

// Writes the path that holds the call, and the call's index in that path's module.
static unsigned char *encode_call(unsigned char *out, const IrstatCall *call) {
  const Path *path = path_of(call);
  if (path) {
    uint64_t index = (uint64_t)((const IrstatCall *)path->entry.counters - call) - 1;
    return encode_word(encode_word(out, path->number), path->first_call + index);
  }
  const Thread *thread = threads_first();
  while (thread && call != &thread->cut_call)
    thread = thread->next;
  return encode_word(encode_word(out, thread ? IRSTAT_CUT_CALLER : IRSTAT_NO_CALLER), 0);
}

static unsigned char *encode_path(unsigned char *out, const Path *path, unsigned char *values) {
  out = encode_word(encode_word(out, IRSTAT_RECORD_PATH), path->number);
  unsigned char *count_at = encode_word(encode_call(out, path->caller), path->function);
  out = count_at + IRSTAT_WORD_SIZE;
  uint64_t count = 0;
  for (uint64_t i = 0; i < path->counter_count; i++) {
    uint64_t value = PEEK(path->entry.counters[i]);
    if (value) {
      out = encode_word(encode_word(out, path->first_counter + i), value);
      add_to_value(values, path->first_counter + i, value);
      count++;
    }
  }
  encode_word(count_at, count);
  return out;
}

static unsigned char *encode_allocations(unsigned char *out, Module *module, Allocations *part,
                                         unsigned char *values) {
  Structure *structure = &part->structure;
  uint64_t site = (uint64_t)(structure->site - module->structures);
  uint64_t first = module->shape.counter_count + site * IRSTAT_FIGURE_COUNT;
  uint64_t figures[IRSTAT_FIGURE_COUNT];
  take_figures(structure, figures);
  out = encode_word(encode_call(encode_word(out, IRSTAT_RECORD_ALLOCATIONS), part->call), site);
  for (unsigned figure = 0; figure < IRSTAT_FIGURE_COUNT; figure++) {
    out = encode_word(out, figures[figure]);
    if (figure >= IRSTAT_FIGURE_LOAD_OPS) // The site counts the others itself.
      add_to_value(values, first + figure, figures[figure]);
  }
  out = encode_word(encode_word(out, PEEK(structure->freed)), PEEK(structure->total_lifetime));
  return encode_word(out, PEEK(structure->longest_lifetime));
}

unsigned char *paths_encode(unsigned char *out, Module *module, unsigned char *values) {
  for (const Path *path = module->paths; path; path = path->next)
    out = encode_path(out, path, values);
  for (Allocations *part = module->allocations; part; part = part->next)
    out = encode_allocations(out, module, part, values);
  return out;
}
