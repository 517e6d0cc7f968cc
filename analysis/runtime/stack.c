// Each thread's live stack variables, outermost frame first. Only the thread changes them, but any
// thread may search them. Frames are told by address, so that those left by an exception or a
// longjmp end at the next event, wherever it is.
#include "analysis/runtime/internal.h"

enum { FIRST_CHUNK_BITS = 8, FIRST_CHUNK = 1 << FIRST_CHUNK_BITS, STACK_BOUNDS_STEP = 4096 };

static int chunk_of(size_t index) {
  return 63 - FIRST_CHUNK_BITS - __builtin_clzll(index + FIRST_CHUNK);
}

static Range *variable_at(const Thread *thread, size_t index) {
  int chunk = chunk_of(index);
  return &thread->stack[chunk][index + FIRST_CHUNK - ((size_t)FIRST_CHUNK << chunk)];
}

static Range *stack_top(const Thread *thread) {
  return thread && thread->depth ? variable_at(thread, thread->depth - 1) : NULL;
}

static void stack_pop(Thread *thread, Range *top) {
  range_end(top);
  PUBLISH(thread->depth, thread->depth - 1);
}

void stack_clear(Thread *thread) {
  for (Range *top; (top = stack_top(thread));)
    stack_pop(thread, top);
  POKE(thread->stack_high, 0);
  POKE(thread->stack_low, 0);
}

void irstat_v1_frame_reset(const void *frame) {
  Thread *thread = thread_current();
  for (Range *top; (top = stack_top(thread)) && top->frame <= (uintptr_t)frame;)
    stack_pop(thread, top);
}

void irstat_v1_stack_trim(const void *stack_pointer) {
  Thread *thread = thread_current();
  for (Range *top; (top = stack_top(thread)) && top->low < (uintptr_t)stack_pointer;)
    stack_pop(thread, top);
}

// The lock makes every access forget its gap of unknown memory, which may now hold variables.
static void stack_widen(Thread *thread, uintptr_t low, uintptr_t high) {
  bool is_locked = ranges_lock();
  if (!thread->stack_high || low < thread->stack_low)
    POKE(thread->stack_low, low - low % STACK_BOUNDS_STEP);
  if (high > thread->stack_high)
    POKE(thread->stack_high, high);
  if (is_locked)
    ranges_unlock();
}

static bool stack_reserve(Thread *thread) {
  int chunk = chunk_of(thread->depth);
  if (!thread->stack[chunk])
    thread->stack[chunk] = (Range *)pages_map(sizeof(Range) * FIRST_CHUNK << chunk);
  return thread->stack[chunk];
}

void irstat_v1_stack_variable(uint64_t *words, uint64_t structure, const void *address,
                              uint64_t size, const void *frame) {
  count_allocation(words, structure, size);
  Thread *thread = thread_current();
  if (!thread || !stack_reserve(thread))
    return;
  uintptr_t low = (uintptr_t)address, high = low + size;
  if (low < thread->stack_low || high > thread->stack_high)
    stack_widen(thread, low, high);
  Structure *owner = &module_of(words)->structures[structure];
  footprint_grow(owner, size);
  size_t index = thread->depth;
  Range *range = variable_at(thread, index);
  // Until the depth is stored a signal handler may use the same place, and take a stamp.
  uint64_t stamp;
  do {
    stamp = ++thread->last_stamp;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    POKE(range->low, low);
    POKE(range->high, high);
    POKE(range->owner, owner);
    POKE(range->frame, (uintptr_t)frame);
    PUBLISH(range->stamp, stamp);
    PUBLISH(thread->depth, index + 1);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
  } while (thread->last_stamp != stamp);
}

bool stack_find(const Thread *thread, uintptr_t address, Match *match) {
  size_t depth = ACQUIRE(thread->depth), above = 0;
  for (size_t end = depth; above < end;) {
    size_t middle = above + (end - above) / 2;
    if (PEEK(variable_at(thread, middle)->frame) > address)
      above = middle + 1;
    else
      end = middle;
  }
  // A variable lies below its frame's address, so in the nearest frame above. The exceptions, such
  // as an argument passed by value, are in the nearest below.
  for (size_t index = above; index-- > 0;) {
    const Range *range = variable_at(thread, index);
    if (range_match(range, address, match))
      return true;
    if (PEEK(range->frame) != PEEK(variable_at(thread, above - 1)->frame))
      break;
  }
  for (size_t index = above; index < depth; index++) {
    const Range *range = variable_at(thread, index);
    if (range_match(range, address, match))
      return true;
    if (PEEK(range->frame) != PEEK(variable_at(thread, above)->frame))
      break;
  }
  return false;
}
