// Adds up the threads' words into the modules of a profile. It changes no count, as other threads
// may still be running, and the program goes on if an exec fails.
#include "analysis/runtime/internal.h"

unsigned char *encode_word(unsigned char *out, uint64_t word) {
  for (int i = 0; i < IRSTAT_WORD_SIZE; i++)
    *out++ = (unsigned char)(word >> 8 * i);
  return out;
}

unsigned char *encode_bytes(unsigned char *out, const void *bytes, size_t size) {
  return (unsigned char *)mempcpy(out, bytes, size);
}

static uint64_t value_count(const Module *module) {
  return module->shape.counter_count + all_structures(module) * IRSTAT_FIGURE_COUNT;
}

size_t encoded_modules_size(void) {
  size_t size = 0;
  for (const Module *module = modules_first(); module; module = module->next)
    size += IRSTAT_MODULE_HEADER_SIZE + module->shape.description_size +
            (value_count(module) + paths_most_words(module) + locality_words(module)) *
                IRSTAT_WORD_SIZE;
  return size;
}

static void gather_pending(Block *block) {
  IrstatAccess *accesses = accesses_in(block->words);
  for (uint64_t i = 0; i < block->module->shape.access_count; i++) {
    Traffic *traffic = (Traffic *)PEEK(accesses[i].traffic);
    if (traffic) {
      traffic->pending_operations += PEEK(accesses[i].operations);
      traffic->pending_bytes += PEEK(accesses[i].bytes);
    }
  }
}

static void take_traffic(Traffic *traffic, uint64_t *operations, uint64_t *bytes) {
  *operations = PEEK(traffic->operations) + traffic->pending_operations;
  *bytes = PEEK(traffic->bytes) + traffic->pending_bytes;
  traffic->pending_operations = traffic->pending_bytes = 0;
}

void take_figures(Structure *structure, uint64_t figures[IRSTAT_FIGURE_COUNT]) {
  figures[IRSTAT_FIGURE_ALLOCATIONS] = PEEK(structure->global.allocations);
  figures[IRSTAT_FIGURE_BYTES_ALLOCATED] = PEEK(structure->global.bytes);
  figures[IRSTAT_FIGURE_MAX_FOOTPRINT] = PEEK(structure->peak);
  take_traffic(&structure->loads, &figures[IRSTAT_FIGURE_LOAD_OPS],
               &figures[IRSTAT_FIGURE_BYTES_LOADED]);
  take_traffic(&structure->stores, &figures[IRSTAT_FIGURE_STORE_OPS],
               &figures[IRSTAT_FIGURE_BYTES_STORED]);
}

static unsigned char *encode_structure(unsigned char *out, Module *module, uint64_t index) {
  uint64_t figures[IRSTAT_FIGURE_COUNT];
  take_figures(&module->structures[index], figures);
  if (index < known_structures(module))
    for (Block *block = module->blocks; block; block = block->next_of_module)
      for (int figure = 0; figure < IRSTAT_FIGURE_COUNT; figure++)
        figures[figure] += PEEK(figures_in(block->words, index)[figure]);
  for (int figure = 0; figure < IRSTAT_FIGURE_COUNT; figure++)
    out = encode_word(out, figures[figure]);
  return out;
}

static unsigned char *encode_module(unsigned char *out, Module *module, uint64_t writer) {
  out = encode_word(out, writer);
  out = encode_word(out, module->shape.description_size);
  out = encode_word(out, value_count(module));
  unsigned char *records_size = out;
  out = encode_bytes(out + IRSTAT_WORD_SIZE, module->shape.description,
                     module->shape.description_size);
  unsigned char *values = out;
  for (uint64_t counter = 0; counter < module->shape.counter_count; counter++) {
    uint64_t sum = 0;
    for (Block *block = module->blocks; block; block = block->next_of_module)
      sum += PEEK(block->words[counter]);
    out = encode_word(out, sum);
  }
  for (uint64_t index = 0; index < all_structures(module); index++)
    out = encode_structure(out, module, index);
  unsigned char *end = locality_encode(paths_encode(out, module, values), module);
  encode_word(records_size, (uint64_t)(end - out));
  return end;
}

unsigned char *encode_modules(unsigned char *out, uint64_t writer) {
  // An access may be to another module's structure, so all are gathered before any is written.
  for (Module *module = modules_first(); module; module = module->next)
    for (Block *block = module->blocks; block; block = block->next_of_module)
      gather_pending(block);
  locality_count_distinct_bytes();
  for (Module *module = modules_first(); module; module = module->next)
    out = encode_module(out, module, writer);
  return out;
}
