// Allocating and freeing.
#include "analysis/runtime/internal.h"

void irstat_v1_allocated(uint64_t *words, uint64_t site, const void *address, uint64_t size) {
  if (!address || address == MAP_FAILED)
    return;
  if (size == IRSTAT_SIZE_OF_STRING)
    size = strlen((const char *)address) + 1;
  count_allocation(words, site, size);
  Module *module = module_of(words);
  if (module->shape.track == IRSTAT_TRACK_COUNTS)
    return;
  Structure *owner = module->shape.track == IRSTAT_TRACK_STACKS
                         ? paths_count_allocation(module, site, size)
                         : &module->structures[site];
  if (ranges_lock()) {
    owner->freed += size == 0; // It gets no range, so its end would not be seen.
    ranges_add((uintptr_t)address, size, owner);
    ranges_unlock();
  }
}

void irstat_v1_freeing(const void *address) {
  if (!address || !ranges_lock())
    return;
  uintptr_t low = (uintptr_t)address;
  Range *range = ranges_overlapping(low, low + 1);
  // A program's own allocator may hand out pieces of a global array, which lives on.
  if (range && range->low == low && !range->owner->global.is_loaded)
    ranges_release(range);
  ranges_unlock();
}

// Part of a mapping may go, and always in whole pages.
void irstat_v1_unmapping(const void *address, uint64_t size) {
  uintptr_t page_mask = (uintptr_t)getpagesize() - 1;
  uintptr_t low = (uintptr_t)address, high = (low + size + page_mask) & ~page_mask;
  bool will_fail = (low & page_mask) || high <= low;
  if (will_fail || !ranges_lock())
    return;
  for (Range *range; (range = ranges_overlapping(low, high));) {
    Range old = *range;
    (low <= old.low && old.high <= high ? ranges_release : ranges_remove)(range);
    if (old.low < low)
      ranges_add(old.low, low - old.low, old.owner);
    if (high < old.high)
      ranges_add(high, old.high - high, old.owner);
  }
  ranges_unlock();
}

// The old range stays, as realloc may fail. By the time that it returns another thread may have
// been given the address, and the ticket tells that thread's range from this one.
uint64_t irstat_v1_reallocating(const void *old) {
  Match match = old ? ranges_find((uintptr_t)old) : (Match){0};
  return match.owner && match.low == (uintptr_t)old ? match.stamp : 0;
}

void irstat_v1_reallocated(uint64_t *words, uint64_t site, const void *address, uint64_t size,
                           const void *old, uint64_t ticket) {
  // With a size of 0, null means that the memory was freed.
  bool has_failed = address == MAP_FAILED || (!address && size);
  if (ticket && !has_failed && ranges_lock()) {
    ranges_remove_stamped((uintptr_t)old, ticket);
    ranges_unlock();
  }
  irstat_v1_allocated(words, site, address, size);
}
