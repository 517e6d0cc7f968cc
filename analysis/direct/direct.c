// Runs one reader over a module, or two over the halves of a large one.
#include "analysis/direct/direct.h"

#include "analysis/direct/module.h"
#include "analysis/direct/references.h"
#include "analysis/ir/module.h"

#include <pthread.h>

// With fewer bytes of bodies than this, a second thread would save under 10 ms.
enum { TWO_THREADS_FROM = 2 * MIB };

// The second reader reads the tables for itself, so the two share nothing that changes but the
// array of counted functions, in which each has its own places.
typedef struct {
  Reader reader;
  Error error;
  Text bytes;
  uint64_t begin; // In bits.
  ModuleCensus census;
} SecondHalf;

static void second_half_free(SecondHalf *half) {
  reader_free(&half->reader);
  array_free(&half->census.callees);
}

static void *read_second_half(void *context) {
  SecondHalf *half = context;
  Reader *reader = &half->reader;
  if (!module_read_tables(reader, half->bytes))
    return NULL;
  // The first reader counts the references that the tables have.
  for (size_t index = 0; index < reader->globals.count; index++)
    reader->globals.items[index]->symbol.references = 0;
  module_read_bodies(reader, half->begin, UINT64_MAX, &half->census);
  return NULL;
}

static void join_halves(Reader *reader, const SecondHalf *half, ModuleCensus *census) {
  // The two can differ only if the file is being changed under them.
  if (!is_sure(reader) || !error_check(&half->error, reader->error) ||
      !require(reader,
               half->reader.globals.count == reader->globals.count &&
                   half->reader.compounds.count == reader->compounds.count,
               "the module has changed"))
    return;
  references_join(reader, &half->reader);
  census->count = half->census.count;
  for (size_t index = 0; index < half->census.callees.count; index++)
    (void)ARRAY_PUSH(&census->callees, half->census.callees.items[index], reader->error);
}

static void read_bodies(Reader *reader, Text bytes, ModuleCensus *census) {
  uint64_t begin = reader->cursor.entry_start;
  uint64_t bits = reader->is_at_body ? reader->cursor.block.end - begin : 0;
  SCOPED(second_half_free)
  SecondHalf half = {.reader.error = &half.error,
                     .bytes = bytes,
                     .begin = begin + bits / 2,
                     .census = {.functions = census->functions, .capacity = census->capacity}};
  pthread_t thread;
  if (bits / 8 < TWO_THREADS_FROM ||
      !(half.reader.results = arena_new_inner(reader->results, reader->error)) ||
      pthread_create(&thread, NULL, read_second_half, &half) != 0) {
    module_read_bodies(reader, 0, UINT64_MAX, census);
    return;
  }
  module_read_bodies(reader, 0, half.begin, census);
  pthread_join(thread, NULL);
  join_halves(reader, &half, census);
}

static ModuleCensus *start_census(Reader *reader) {
  size_t bodies = 0;
  for (size_t index = 0; index < reader->globals.count; index++)
    bodies += reader->globals.items[index]->symbol.has_body;
  return module_census_new(bodies, reader->results, reader->error);
}

ModuleCensus *direct_module_census(const Input *input, Arena *arena, Error *error) {
  Text bytes;
  if (!module_bytes(input, arena, &bytes, error))
    return NULL;
  error->code = ERROR_NONE;
  SCOPED(reader_free) Reader reader = {.error = error, .results = arena};
  ModuleCensus *census = module_read_tables(&reader, bytes) ? start_census(&reader) : NULL;
  if (!census)
    return NULL;
  read_bodies(&reader, bytes, census);
  if (is_sure(&reader))
    references_finish(&reader);
  if (!is_sure(&reader))
    return NULL;
  CountedFunction *counted = census->functions;
  for (size_t index = 0; index < reader.globals.count; index++)
    if (reader.globals.items[index]->symbol.has_body)
      census_count_uses(&counted++->census, &reader.globals.items[index]->symbol);
  return census;
}
