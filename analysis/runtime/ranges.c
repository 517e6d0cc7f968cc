// The live heap memory and the globals: disjoint ranges in a treap. Writers take a lock. Readers
// take none, and check the tree's version afterwards.
#include "analysis/runtime/internal.h"

enum { LEFT, RIGHT };
enum { RANGES_PER_MAPPING = 4096, MAX_TREE_DEPTH = 256, UNLOCKED_TRIES = 8 };

static struct {
  pthread_mutex_t mutex;
  uint64_t version; // Odd while the lock is held.
  Range *root;
  Range *spare; // Ended ranges, linked by their left child.
  Range *fresh;
  size_t fresh_count;
  uint64_t last_stamp;
} tree = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static PER_THREAD volatile bool holds_tree;

bool ranges_lock(void) {
  if (holds_tree)
    return false;
  holds_tree = true;
  pthread_mutex_lock(&tree.mutex);
  POKE(tree.version, tree.version + 1);
  __atomic_thread_fence(__ATOMIC_RELEASE);
  return true;
}

void ranges_unlock(void) {
  PUBLISH(tree.version, tree.version + 1);
  pthread_mutex_unlock(&tree.mutex);
  holds_tree = false;
}

// Stamps run in sequence, so they are mixed to make priorities that look random.
static uint64_t priority_of(const Range *range) {
  uint64_t mixed = range->stamp * 0x9e3779b97f4a7c15u;
  return (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93u;
}

static Range *range_new(void) {
  Range *range = tree.spare;
  if (range) {
    tree.spare = range->children[LEFT];
    return range;
  }
  if (!tree.fresh_count) {
    tree.fresh = (Range *)pages_map(RANGES_PER_MAPPING * sizeof(Range));
    if (!tree.fresh)
      return NULL;
    tree.fresh_count = RANGES_PER_MAPPING;
  }
  tree.fresh_count--;
  return tree.fresh++;
}

static void tree_insert(Range *range) {
  uint64_t priority = priority_of(range);
  Range **link = &tree.root;
  while (*link && priority_of(*link) > priority)
    link = &(*link)->children[range->low > (*link)->low];
  // What hung here is split between the new node's two sides.
  Range **sides[2] = {&range->children[LEFT], &range->children[RIGHT]};
  for (Range *node = *link; node;) {
    int side = node->low > range->low;
    POKE(*sides[side], node);
    sides[side] = &node->children[!side];
    node = node->children[!side];
  }
  POKE(*sides[LEFT], NULL);
  POKE(*sides[RIGHT], NULL);
  POKE(*link, range);
}

Range *ranges_overlapping(uintptr_t low, uintptr_t high) {
  Range *node = tree.root;
  while (node && (node->high <= low || high <= node->low))
    node = node->children[node->high <= low];
  return node;
}

void ranges_remove(Range *range) {
  Range **link = &tree.root;
  while (*link != range)
    link = &(*link)->children[range->low > (*link)->low];
  Range *sides[2] = {range->children[LEFT], range->children[RIGHT]};
  while (sides[LEFT] && sides[RIGHT]) {
    int side = priority_of(sides[RIGHT]) > priority_of(sides[LEFT]);
    POKE(*link, sides[side]);
    link = &sides[side]->children[!side];
    sides[side] = *link;
  }
  POKE(*link, sides[LEFT] ? sides[LEFT] : sides[RIGHT]);
  range_end(range);
  POKE(range->children[LEFT], tree.spare);
  tree.spare = range;
}

void ranges_release(Range *range) {
  Structure *owner = range->owner;
  uint64_t lifetime = tree.last_stamp - range->stamp;
  owner->freed++;
  owner->total_lifetime += lifetime;
  if (lifetime > owner->longest_lifetime)
    owner->longest_lifetime = lifetime;
  ranges_remove(range);
}

void ranges_remove_stamped(uintptr_t low, uint64_t stamp) {
  Range *range = stamp ? ranges_overlapping(low, low + 1) : NULL;
  if (range && range->stamp == stamp)
    ranges_release(range);
}

uint64_t ranges_add(uintptr_t low, uint64_t size, Structure *owner) {
  if (!size)
    return 0;
  for (Range *old; (old = ranges_overlapping(low, low + size));)
    ranges_release(old);
  Range *range = range_new();
  if (!range)
    return 0;
  POKE(range->low, low);
  POKE(range->high, low + size);
  POKE(range->owner, owner);
  PUBLISH(range->stamp, ++tree.last_stamp);
  tree_insert(range);
  footprint_grow(owner, size);
  return range->stamp;
}

// False if a writer got in the way. It may even have made a cycle, hence the limit on depth.
static bool tree_search(uintptr_t address, Match *match) {
  uint64_t version = ACQUIRE(tree.version);
  uintptr_t gap_low = 0, gap_high = UINTPTR_MAX;
  const Range *node = PEEK(tree.root);
  for (int depth = 0; node && depth < MAX_TREE_DEPTH; depth++) {
    uintptr_t low = PEEK(node->low), high = PEEK(node->high);
    if (address - low < high - low)
      return range_match(node, address, match);
    bool is_above = address >= high;
    gap_low = is_above ? high : gap_low;
    gap_high = is_above ? gap_high : low;
    node = PEEK(node->children[is_above]);
  }
  *match = (Match){gap_low, gap_high, &tree.version, version, NULL};
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  return !node && version % 2 == 0 && PEEK(tree.version) == version;
}

Match ranges_find(uintptr_t address) {
  Match match;
  for (int tries = 0; tries < UNLOCKED_TRIES; tries++)
    if (tree_search(address, &match))
      return match;
  bool is_found = false;
  if (!holds_tree) {
    // Not ranges_lock, whose new version would make other readers fail in their turn.
    holds_tree = true;
    pthread_mutex_lock(&tree.mutex);
    is_found = tree_search(address, &match);
    pthread_mutex_unlock(&tree.mutex);
    holds_tree = false;
  }
  return is_found ? match : (Match){0};
}
