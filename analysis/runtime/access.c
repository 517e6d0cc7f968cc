// A load or store that has left the range that it touched last.
#include "analysis/runtime/internal.h"

enum { RECENT_GRANULE = 64 };

// A gap in the tree may hold threads' stacks. What is unknown within a stack is not remembered,
// because a variable may be there next time.
static Match search_stacks(uintptr_t address, Match gap) {
  for (const Thread *thread = threads_first(); thread; thread = thread->next) {
    uintptr_t low = PEEK(thread->stack_low), high = PEEK(thread->stack_high);
    Match match;
    if (address >= high)
      gap.low = high > gap.low ? high : gap.low;
    else if (address < low)
      gap.high = low < gap.high ? low : gap.high;
    else if (stack_find(thread, address, &match))
      return match;
    else
      gap.guard = NULL;
  }
  return gap.guard ? gap : (Match){0};
}

static Match search_memory(const Thread *thread, uintptr_t address) {
  Match match;
  if (thread && thread->stack_low <= address && address < thread->stack_high &&
      stack_find(thread, address, &match))
    return match;
  match = ranges_find(address);
  return match.owner ? match : search_stacks(address, match);
}

// Several instructions usually move on to the same object, so only the first need search.
static Match find_owner(uintptr_t address) {
  Thread *thread = thread_current();
  if (!thread)
    return search_memory(NULL, address);
  Match *recent = &thread->recent[address / RECENT_GRANULE % RECENT_MATCHES];
  Match match = *recent;
  if (address - match.low < match.high - match.low && match.guard &&
      PEEK(*match.guard) == match.stamp)
    return match;
  match = search_memory(thread, address);
  *recent = match;
  return match;
}

static void redirect(IrstatAccess *access, Traffic *traffic) {
  Traffic *old = (Traffic *)access->traffic;
  uint64_t operations = access->operations, bytes = access->bytes;
  access->operations = access->bytes = 0;
  access->traffic = traffic;
  if (old) {
    ADD(old->operations, operations);
    ADD(old->bytes, bytes);
  }
}

// Returns the structure that it counted for.
static Structure *count_access(uint64_t *words, uint64_t index, uintptr_t address, uint64_t size,
                               bool is_store) {
  IrstatAccess *access = &accesses_in(words)[index];
  Match match = find_owner(address);
  Module *module = module_of(words);
  Structure *owner =
      match.owner ? match.owner : &module->structures[known_structures(module) + index];
  Traffic *traffic = is_store ? &owner->stores : &owner->loads;
  if (access->traffic != traffic)
    redirect(access, traffic);
  // The guard is never made null again: a signal may have come just after the size was tested.
  if (match.guard)
    access->guard = match.guard;
  access->stamp = match.stamp;
  access->low = match.low;
  access->size = match.high - match.low;
  access->operations++;
  access->bytes += size;
  return owner;
}

void irstat_v1_load(uint64_t *words, uint64_t access, const void *address, uint64_t size) {
  count_access(words, access, (uintptr_t)address, size, false);
}

void irstat_v1_store(uint64_t *words, uint64_t access, const void *address, uint64_t size) {
  count_access(words, access, (uintptr_t)address, size, true);
}

static Structure *count_quickly(uint64_t *words, uint64_t index, uintptr_t address, uint64_t size,
                                bool is_store) {
  IrstatAccess *access = &accesses_in(words)[index];
  if (address - access->low >= access->size || PEEK(*access->guard) != access->stamp)
    return count_access(words, index, address, size, is_store);
  access->operations++;
  access->bytes += size;
  size_t offset = is_store ? offsetof(Structure, stores) : offsetof(Structure, loads);
  return (Structure *)((char *)access->traffic - offset);
}

static Structure *count_known(uint64_t *words, uint64_t structure, uint64_t size, bool is_store) {
  uint64_t *figures = figures_in(words, structure);
  figures[is_store ? IRSTAT_FIGURE_STORE_OPS : IRSTAT_FIGURE_LOAD_OPS]++;
  figures[is_store ? IRSTAT_FIGURE_BYTES_STORED : IRSTAT_FIGURE_BYTES_LOADED] += size;
  return &module_of(words)->structures[structure];
}

void irstat_v2_touch(uint64_t *words, uint64_t access, const void *address, uint64_t size,
                     uint64_t is_store, uint64_t known) {
  Structure *owner = known ? count_known(words, known - 1, size, is_store)
                           : count_quickly(words, access, (uintptr_t)address, size, is_store);
  locality_touch(&probes_in(words)[access], owner, (uintptr_t)address, size);
}
