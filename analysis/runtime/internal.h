// What the runtime's files share. Nothing here is ever unmapped, only reused, so a stale pointer
// is always safe to read: that is what lets loads and stores be looked up without a lock.
#pragma once

#include "analysis/runtime/preamble.h"

#include "analysis/runtime/abi.h"

typedef struct {
  uint64_t operations, bytes;
  uint64_t pending_operations, pending_bytes; // Those still in an IrstatAccess, while writing.
} Traffic;

// What all threads share of a site, a variable or an access.
typedef struct Structure {
  uint64_t live, peak;
  Traffic loads, stores;
  uint64_t freed, total_lifetime, longest_lifetime; // Under the tree's lock.
  uint64_t distinct_bytes;                          // While writing.
  struct Structure *site; // Set where this is the part of a site that one path allocated.
  struct {
    uint64_t allocations, bytes;
    uintptr_t address;
    uint64_t ticket;
    bool is_loaded;
  } global;
} Structure;

// A live piece of memory: a node of the tree, or a variable on a thread's stack.
typedef struct Range {
  uintptr_t low, high;
  uint64_t stamp; // Never the same twice for one Range, and 0 once the memory has ended.
  Structure *owner;
  union {
    struct Range *children[2];
    uintptr_t frame;
  };
} Range;

// Who owns [low, high) for as long as *guard == stamp. A null owner is unknown memory.
typedef struct {
  uintptr_t low, high;
  const uint64_t *guard;
  uint64_t stamp;
  Structure *owner;
} Match;

// Memory that is handed out in pieces, and never given back.
typedef struct {
  char *next;
  size_t left;
} Pool;

enum { STACK_CHUNKS = 32, RECENT_MATCHES = 256 };

// It passes to a later thread with its blocks, which go on counting from where they were.
typedef struct Thread {
  struct Thread *next;
  bool is_running;
  struct Block *blocks;
  Range *stack[STACK_CHUNKS]; // Each is twice the size of the one before.
  size_t depth;
  uint64_t last_stamp;
  uintptr_t stack_low, stack_high; // They enclose every variable that the thread has had.
  Match recent[RECENT_MATCHES];
  IrstatCall *current_call;
  IrstatCall first_call, cut_call; // What leads to the paths that have no caller.
  struct CacheModel *cache;
} Thread;

// It outlives the IrstatModule, which dlclose may take away.
typedef struct Module {
  struct Module *next;
  IrstatModule shape; // With a copy of the description, and without the globals.
  bool is_loaded;
  struct Block *blocks;
  struct Path *paths;
  struct Allocations *allocations;
  struct Locality *localities;
  Structure structures[]; // The sites, the variables, the accesses.
} Module;

// One thread's words for one module.
typedef struct Block {
  struct Block *next_of_module, *next_of_thread;
  Module *module;
  uint64_t **slot;           // Null once the thread or the module has gone.
  IrstatCall **current_call; // Instrumented code finds it just before the words.
  uint64_t words[];
} Block;

// What the cache model remembers of an IrstatAccess. They follow those in a thread's words.
typedef struct {
  uintptr_t last_address;
  struct Entry *touch;       // Of the last line.
  struct Locality *locality; // Of the last structure.
  uint64_t stride_index;
} Probe;

static inline Module *module_of(const uint64_t *words) {
  // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the words end a Block.
  return ((const Block *)((const char *)words - offsetof(Block, words)))->module;
}

// The structures that have figures among a thread's words: all but the accesses.
static inline uint64_t known_structures(const Module *module) {
  return module->shape.site_count + module->shape.variable_count;
}

static inline uint64_t all_structures(const Module *module) {
  return known_structures(module) + module->shape.access_count;
}

static inline uint64_t *figures_in(uint64_t *words, uint64_t structure) {
  return words + module_of(words)->shape.counter_count + structure * IRSTAT_FIGURE_COUNT;
}

static inline IrstatAccess *accesses_in(uint64_t *words) {
  return (IrstatAccess *)figures_in(words, known_structures(module_of(words)));
}

static inline Probe *probes_in(uint64_t *words) {
  return (Probe *)(accesses_in(words) + module_of(words)->shape.access_count);
}

static inline void count_allocation(uint64_t *words, uint64_t structure, uint64_t size) {
  uint64_t *figures = figures_in(words, structure);
  figures[IRSTAT_FIGURE_ALLOCATIONS]++;
  figures[IRSTAT_FIGURE_BYTES_ALLOCATED] += size;
}

static inline void footprint_grow(Structure *structure, uint64_t size) {
  for (; structure; structure = structure->site) {
    uint64_t live = ADD(structure->live, size), peak = PEEK(structure->peak);
    while (live > peak && !__atomic_compare_exchange_n(&structure->peak, &peak, live, true,
                                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
  }
}

static inline void range_end(Range *range) {
  POKE(range->stamp, 0);
  __atomic_thread_fence(__ATOMIC_RELEASE);
  for (Structure *owner = range->owner; owner; owner = owner->site)
    ADD(owner->live, range->low - range->high);
}

// False if the range has ended or lacks the address. Another thread may be changing it.
static inline bool range_match(const Range *range, uintptr_t address, Match *match) {
  uint64_t stamp = ACQUIRE(range->stamp);
  *match = (Match){PEEK(range->low), PEEK(range->high), &range->stamp, stamp, PEEK(range->owner)};
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  return stamp && match->low <= address && address < match->high && PEEK(range->stamp) == stamp;
}

// ---- system.c

// Zeroed memory. Null is remembered, since a profile with a piece missing must not be written.
INTERNAL void *pages_map(size_t size);
INTERNAL bool pages_ran_out(void);
INTERNAL void *pool_take(Pool *pool, size_t size);
// The lock of the lists of modules, threads and blocks. It is taken before the tree's. While it is
// held signals are blocked, and releasing it restores errno.
INTERNAL void registry_lock(void);
INTERNAL void registry_unlock(void);
// Writes a line on standard error, from pieces that end with a null.
INTERNAL void complain(const char *piece, ...) __attribute__((sentinel));

// ---- ranges.c: the tree of heap memory and globals

// False in a signal handler that interrupted the holder. The next six need the lock.
INTERNAL bool ranges_lock(void);
INTERNAL void ranges_unlock(void);
// Ends whatever it overlaps, which uninstrumented code must have freed. Returns the stamp.
INTERNAL uint64_t ranges_add(uintptr_t low, uint64_t size, Structure *owner);
// Any one range that overlaps, or null.
INTERNAL Range *ranges_overlapping(uintptr_t low, uintptr_t high);
INTERNAL void ranges_remove(Range *range);
// The same for an object that the program frees, whose lifetime then counts.
INTERNAL void ranges_release(Range *range);
// Releases the range at `low` if it is still the one that had this stamp.
INTERNAL void ranges_remove_stamped(uintptr_t low, uint64_t stamp);
// The range that holds the address, or else the gap around it, until the lock is next taken.
INTERNAL Match ranges_find(uintptr_t address);

// ---- stack.c

INTERNAL bool stack_find(const Thread *thread, uintptr_t address, Match *match);
INTERNAL void stack_clear(Thread *thread);

// ---- paths.c

INTERNAL void paths_start(Thread *thread);
// The part of a site that the current path allocates, to which this adds an object. It is the site
// itself if that cannot be had.
INTERNAL Structure *paths_count_allocation(Module *module, uint64_t site, uint64_t size);
// These need the registry's lock.
INTERNAL void paths_restart_in_child(Module *module);
INTERNAL size_t paths_most_words(const Module *module);
// Adds the paths' values to the module's, which are the words at `values`, and writes the records.
INTERNAL unsigned char *paths_encode(unsigned char *out, Module *module, unsigned char *values);

// ---- locality.c

INTERNAL void locality_touch(Probe *probe, Structure *owner, uintptr_t address, uint64_t size);
// These need the registry's lock.
INTERNAL void locality_restart_in_child(void);
INTERNAL void locality_count_distinct_bytes(void);
INTERNAL size_t locality_words(const Module *module);
INTERNAL unsigned char *locality_encode(unsigned char *out, Module *module);

// ---- threads.c

// Null in a thread that has run no instrumented code.
INTERNAL Thread *thread_current(void);
INTERNAL Thread *threads_first(void);
// These need the registry's lock.
INTERNAL void threads_stop_watching(void);
INTERNAL void threads_restart_in_child(void);

// ---- modules.c: these need the registry's lock

INTERNAL Module *modules_first(void);
INTERNAL Module *module_attach(IrstatModule *source);
INTERNAL void module_detach(Module *module);
INTERNAL size_t module_words_size(const Module *module);
INTERNAL void structure_restart_in_child(Structure *structure);
INTERNAL void modules_restart_in_child(void);

// ---- encode.c

// Both need the registry's lock. `writer` tells this copy of the runtime from others.
INTERNAL size_t encoded_modules_size(void);
INTERNAL unsigned char *encode_modules(unsigned char *out, uint64_t writer);
INTERNAL unsigned char *encode_word(unsigned char *out, uint64_t word);
// Fills in the figures that a structure keeps itself.
INTERNAL void take_figures(Structure *structure, uint64_t figures[IRSTAT_FIGURE_COUNT]);
INTERNAL unsigned char *encode_bytes(unsigned char *out, const void *bytes, size_t size);

// ---- output.c: these need the registry's lock

INTERNAL void output_start(void);
INTERNAL void output_restart_in_child(void);
INTERNAL void output_write(void);

// ---- path.c

INTERNAL void path_start(void);
// Returns an errno, or 0.
INTERNAL int path_make(char path[PATH_MAX], pid_t pid, bool is_child);
