// Reuse distances, distinct bytes and strides. Each thread has a cache model of its own.
//
// The lines that a thread has touched are in one list, the latest first. Only powers of two are
// wanted, so each line knows its class, and the model knows the last line of each class. Moving a
// line to the front then pushes one line out of each class before its own, and no more.
#include "analysis/runtime/internal.h"

enum { FIRST_TOUCH = IRSTAT_REUSE_CLASSES - 1, FIRST_BUCKET_COUNT = 4096 };
enum { LOCALITY_RECORD_WORDS = 4 + IRSTAT_REUSE_CLASSES + 2 * IRSTAT_STRIDES };

// The line of the entry that leads to a structure's Locality.
#define NO_LINE UINTPTR_MAX

// One table holds three kinds. With no owner it is a line in the list. With a line and an owner it
// has the bytes of that structure that were touched there.
typedef struct Entry {
  struct Entry *next_in_bucket;
  uintptr_t line;
  Structure *owner;
  union {
    struct Entry *newer;
    struct Entry *listed;
    struct Locality *locality;
  };
  union {
    struct Entry *older;
    uint64_t touched; // A bit for each byte.
  };
  uint64_t reuse_class;
} Entry;

// What one thread did to one structure.
typedef struct Locality {
  struct Locality *next; // Of the structure's module.
  Structure *owner;
  struct {
    uint64_t reuses[IRSTAT_REUSE_CLASSES];
    uint64_t measured;
    uint64_t strides[IRSTAT_STRIDES], stride_counts[IRSTAT_STRIDES];
  } counts;
} Locality;

typedef struct CacheModel {
  volatile bool is_busy; // A signal handler that interrupts the model goes unseen by it.
  Entry **buckets;
  size_t bucket_count, entry_count;
  Entry front; // Not a line. The latest is the one that is older than this.
  Entry *oldest;
  uint64_t line_count;
  Entry *last_of[IRSTAT_REUSE_CLASSES]; // Null until the class is full.
  unsigned full_classes;
  Pool pool;
} CacheModel;

// ---- The table

// Lines that are next to each other stay so, which spares the real cache.
static Entry **bucket_for(const CacheModel *model, uintptr_t line, const Structure *owner) {
  uint64_t scattered = ((uintptr_t)owner ^ line >> 9) * 0x9e3779b97f4a7c15u;
  return &model->buckets[(line + (scattered >> 32)) & (model->bucket_count - 1)];
}

static Entry *entry_find(const CacheModel *model, uintptr_t line, const Structure *owner) {
  Entry *entry = ACQUIRE(*bucket_for(model, line, owner));
  while (entry && (entry->line != line || entry->owner != owner))
    entry = entry->next_in_bucket;
  return entry;
}

static void entry_link(CacheModel *model, Entry *entry) {
  Entry **bucket = bucket_for(model, entry->line, entry->owner);
  entry->next_in_bucket = *bucket;
  PUBLISH(*bucket, entry);
}

// The lock keeps out the writer of the profile, which reads every thread's table.
static bool table_grow(CacheModel *model) {
  Entry **old = model->buckets;
  size_t old_count = model->bucket_count, count = old ? 4 * old_count : (size_t)FIRST_BUCKET_COUNT;
  Entry **buckets = (Entry **)pages_map(count * sizeof(Entry *));
  if (!buckets)
    return false;
  registry_lock();
  model->buckets = buckets;
  model->bucket_count = count;
  for (size_t i = 0; old && i < old_count; i++) {
    for (Entry *entry = old[i], *next; entry; entry = next) {
      next = entry->next_in_bucket;
      entry_link(model, entry);
    }
  }
  if (old)
    munmap((void *)old, old_count * sizeof(Entry *));
  registry_unlock();
  return true;
}

static Entry *entry_add(CacheModel *model, uintptr_t line, Structure *owner) {
  if (model->entry_count == model->bucket_count && !table_grow(model))
    return NULL;
  Entry *entry = (Entry *)pool_take(&model->pool, sizeof(Entry));
  if (!entry)
    return NULL;
  entry->line = line;
  entry->owner = owner;
  model->entry_count++;
  entry_link(model, entry);
  return entry;
}

static Entry *touch_for(CacheModel *model, uintptr_t line, Structure *owner) {
  Entry *touch = entry_find(model, line, owner);
  if (touch)
    return touch;
  Entry *listed = entry_find(model, line, NULL);
  if (!listed && (listed = entry_add(model, line, NULL)))
    listed->reuse_class = FIRST_TOUCH;
  if (listed && (touch = entry_add(model, line, owner)))
    touch->listed = listed;
  return touch;
}

static Locality *locality_for(CacheModel *model, Structure *owner) {
  Entry *entry = entry_find(model, NO_LINE, owner);
  if (entry)
    return entry->locality;
  Locality *locality = (Locality *)pool_take(&model->pool, sizeof(Locality));
  if (!locality || !(entry = entry_add(model, NO_LINE, owner)))
    return NULL;
  locality->owner = owner;
  Structure *whole = owner->site ? owner->site : owner;
  registry_lock();
  for (Module *module = modules_first(); module; module = module->next) {
    if ((uintptr_t)whole - (uintptr_t)module->structures < all_structures(module) * sizeof *whole) {
      locality->next = module->localities;
      module->localities = locality;
    }
  }
  registry_unlock();
  return entry->locality = locality;
}

// ---- The list

static void put_in_front(CacheModel *model, Entry *line, unsigned classes_passed) {
  Entry *latest = model->front.older;
  line->newer = &model->front;
  line->older = latest;
  line->reuse_class = 0;
  model->front.older = line;
  if (latest)
    latest->newer = line;
  else
    model->oldest = line;
  for (unsigned i = 0; i < classes_passed; i++) {
    model->last_of[i]->reuse_class = i + 1;
    model->last_of[i] = model->last_of[i]->newer;
  }
}

static void add_line(CacheModel *model, Entry *line) {
  put_in_front(model, line, model->full_classes);
  if (++model->line_count == (uint64_t)IRSTAT_FEWEST_LINES << model->full_classes)
    model->last_of[model->full_classes++] = model->oldest;
}

// Returns the class of this touch.
static unsigned use_line(CacheModel *model, Entry *line) {
  unsigned reuse_class = (unsigned)line->reuse_class;
  if (line == model->front.older)
    return 0;
  if (reuse_class == FIRST_TOUCH) {
    add_line(model, line);
    return reuse_class;
  }
  if (model->last_of[reuse_class] == line)
    model->last_of[reuse_class] = line->newer;
  line->newer->older = line->older;
  if (line->older)
    line->older->newer = line->newer;
  else
    model->oldest = line->newer;
  put_in_front(model, line, reuse_class);
  return reuse_class;
}

// ---- Touching

// A new stride takes the place of the rarest, whose count is lost. So each count is a lower bound.
static void count_stride(Probe *probe, Locality *locality, uint64_t stride) {
  uint64_t *strides = locality->counts.strides, *counts = locality->counts.stride_counts;
  locality->counts.measured++;
  if (strides[probe->stride_index] != stride) {
    unsigned index = 0, rarest = 0;
    for (; index < IRSTAT_STRIDES && strides[index] != stride; index++)
      rarest = counts[index] < counts[rarest] ? index : rarest;
    if (index == IRSTAT_STRIDES) {
      strides[index = rarest] = stride;
      counts[index] = 0;
    }
    probe->stride_index = index;
  }
  counts[probe->stride_index]++;
}

static void touch_lines(CacheModel *model, Probe *probe, uintptr_t address, uint64_t size) {
  Locality *locality = probe->locality;
  for (uint64_t piece = 0; size > 0; address += piece, size -= piece) {
    uintptr_t line = address / IRSTAT_LINE_SIZE, offset = address % IRSTAT_LINE_SIZE;
    piece = size < IRSTAT_LINE_SIZE - offset ? size : IRSTAT_LINE_SIZE - offset;
    if ((!probe->touch || probe->touch->line != line) &&
        !(probe->touch = touch_for(model, line, locality->owner)))
      return;
    probe->touch->touched |= UINT64_MAX >> (IRSTAT_LINE_SIZE - piece) << offset;
    locality->counts.reuses[use_line(model, probe->touch->listed)]++;
  }
}

static CacheModel *model_new(Thread *thread) {
  CacheModel *model = (CacheModel *)pages_map(sizeof(CacheModel));
  if (!model || !table_grow(model))
    return NULL;
  PUBLISH(thread->cache, model);
  return model;
}

// When memory runs out no profile is written, so then anything may be left uncounted.
void locality_touch(Probe *probe, Structure *owner, uintptr_t address, uint64_t size) {
  Thread *thread = thread_current();
  CacheModel *model = !thread ? NULL : thread->cache ? thread->cache : model_new(thread);
  if (!model || model->is_busy)
    return;
  model->is_busy = true;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  if (probe->locality && probe->locality->owner == owner) {
    count_stride(probe, probe->locality, address - probe->last_address);
  } else {
    probe->locality = locality_for(model, owner);
    probe->touch = NULL;
  }
  probe->last_address = address;
  if (probe->locality)
    touch_lines(model, probe, address, size);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  model->is_busy = false;
}

// ---- Writing

static void each_touch(void (*visit)(const Thread *, Entry *)) {
  for (const Thread *thread = threads_first(); thread; thread = thread->next) {
    const CacheModel *model = ACQUIRE(thread->cache);
    for (size_t i = 0; model && i < model->bucket_count; i++)
      for (Entry *entry = ACQUIRE(model->buckets[i]); entry; entry = entry->next_in_bucket)
        if (entry->owner && entry->line != NO_LINE)
          visit(thread, entry);
  }
}

static void forget_touch(const Thread *thread __attribute__((unused)), Entry *touch) {
  touch->touched = 0;
}

// The child's cache starts as warm as its parent's was.
void locality_restart_in_child(void) {
  each_touch(forget_touch);
  for (Module *module = modules_first(); module; module = module->next)
    for (Locality *locality = module->localities; locality; locality = locality->next)
      memset(&locality->counts, 0, sizeof locality->counts);
}

// A byte that several threads touched counts for the last of them.
static void count_touch(const Thread *thread, Entry *touch) {
  uint64_t touched = PEEK(touch->touched);
  for (const Thread *other = thread->next; other && touched; other = other->next) {
    const CacheModel *model = ACQUIRE(other->cache);
    const Entry *same = model ? entry_find(model, touch->line, touch->owner) : NULL;
    touched &= same ? ~PEEK(same->touched) : UINT64_MAX;
  }
  touch->owner->distinct_bytes += (uint64_t)__builtin_popcountll(touched);
}

void locality_count_distinct_bytes(void) {
  each_touch(count_touch);
}

size_t locality_words(const Module *module) {
  size_t words = 0;
  for (const Locality *locality = module->localities; locality; locality = locality->next)
    words += LOCALITY_RECORD_WORDS;
  return words;
}

unsigned char *locality_encode(unsigned char *out, Module *module) {
  for (const Locality *locality = module->localities; locality; locality = locality->next) {
    Structure *owner = locality->owner;
    out = encode_word(out, IRSTAT_RECORD_LOCALITY);
    out = encode_word(out, (uint64_t)((owner->site ? owner->site : owner) - module->structures));
    out = encode_word(out, owner->distinct_bytes);
    owner->distinct_bytes = 0;
    for (unsigned i = 0; i < IRSTAT_REUSE_CLASSES; i++)
      out = encode_word(out, PEEK(locality->counts.reuses[i]));
    out = encode_word(out, PEEK(locality->counts.measured));
    for (unsigned i = 0; i < IRSTAT_STRIDES; i++)
      out = encode_word(encode_word(out, PEEK(locality->counts.strides[i])),
                        PEEK(locality->counts.stride_counts[i]));
  }
  return out;
}
