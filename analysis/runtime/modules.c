// The modules that have been loaded, and their globals.
#include "analysis/runtime/internal.h"

static Module *all_modules;

Module *modules_first(void) {
  return all_modules;
}

size_t module_words_size(const Module *module) {
  uint64_t words = module->shape.counter_count + known_structures(module) * IRSTAT_FIGURE_COUNT;
  size_t probe = module->shape.track == IRSTAT_TRACK_LOCALITY ? sizeof(Probe) : 0;
  return words * sizeof(uint64_t) + module->shape.access_count * (sizeof(IrstatAccess) + probe);
}

static Module *module_new(const IrstatModule *source) {
  uint64_t structures = source->site_count + source->variable_count + source->access_count;
  Module *module = (Module *)pages_map(sizeof *module + structures * sizeof(Structure) +
                                       source->description_size);
  if (!module)
    return NULL;
  module->shape = *source;
  module->shape.description = (const unsigned char *)memcpy(
      &module->structures[structures], source->description, source->description_size);
  module->shape.globals = NULL;
  module->shape.global_count = 0;
  return module;
}

// Needs the tree's lock.
static void global_add(Structure *structure, const IrstatGlobal *global) {
  // After dlclose the old range is left until now: an exit looks the same, and there a library's
  // destructor may yet touch it.
  ranges_remove_stamped(structure->global.address, structure->global.ticket);
  uintptr_t low = (uintptr_t)global->address;
  const Range *holder = low ? ranges_overlapping(low, low + 1) : NULL;
  bool is_shared = holder && holder->owner->global.is_loaded && holder->high - low >= global->size;
  if (is_shared && holder->low == low && holder->high - low == global->size)
    return;
  structure->global.allocations++;
  structure->global.bytes += global->size;
  structure->global.is_loaded = true;
  structure->global.address = low;
  if (low && !is_shared)
    structure->global.ticket = ranges_add(low, global->size, structure);
  else // A thread-local variable, or a string that the linker made the tail of another.
    structure->live = structure->peak = global->size;
}

static bool is_unloaded_copy(const Module *module, const IrstatModule *source) {
  return !module->is_loaded && module->shape.description_size == source->description_size &&
         memcmp(module->shape.description, source->description, source->description_size) == 0;
}

// A module's code may run before its constructor does, so the first call of either kind attaches.
Module *module_attach(IrstatModule *source) {
  if (source->state)
    return (Module *)source->state;
  Module **link = &all_modules;
  while (*link && !is_unloaded_copy(*link, source))
    link = &(*link)->next;
  Module *module = *link ? *link : module_new(source);
  if (!module)
    return NULL;
  source->state = *link = module;
  module->is_loaded = true;
  if (source->global_count && ranges_lock()) {
    for (uint64_t i = 0; i < source->global_count; i++)
      global_add(&module->structures[source->globals[i].structure], &source->globals[i]);
    ranges_unlock();
  }
  return module;
}

// The counts go on working, since at exit a library's destructor may still call into the module.
void module_detach(Module *module) {
  module->is_loaded = false;
  for (Block *block = module->blocks; block; block = block->next_of_module)
    block->slot = NULL;
  for (uint64_t i = 0; i < known_structures(module); i++)
    module->structures[i].global.is_loaded = false;
}

void structure_restart_in_child(Structure *structure) {
  structure->peak = structure->live;
  memset(&structure->loads, 0, sizeof(Traffic));
  memset(&structure->stores, 0, sizeof(Traffic));
  structure->freed = structure->total_lifetime = structure->longest_lifetime = 0;
  structure->global.allocations = structure->global.bytes = 0;
}

void modules_restart_in_child(void) {
  for (Module *module = all_modules; module; module = module->next) {
    for (Block *block = module->blocks; block; block = block->next_of_module)
      memset(block->words, 0, module_words_size(module));
    for (uint64_t i = 0; i < all_structures(module); i++)
      structure_restart_in_child(&module->structures[i]);
    paths_restart_in_child(module);
  }
  locality_restart_in_child();
}
