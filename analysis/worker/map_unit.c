#include "analysis/worker/map_unit.h"

#include "analysis/input/loading.h"
#include "analysis/worker/shard.h"
#include "analysis/worker/step.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

// Every module is hashed whole. With this header, XXH3 takes the processor's widest vectors.
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>
#endif

// What map_shared has made, or has failed to make.
typedef struct Made {
  struct Made *older;
  const Shared *shared;
  const char *variant;
  void *value;
  Error failure;
} Made;

typedef struct {
  const Job *job;
  const Unit *unit;
  Cache *cache;
  RowWriter *writer;
  char *statuses;
  Value hash;
  Input input;
  Digest digest;    // Of the input, where the job uses the cache.
  bool saw_failure; // In any of its MapRuns.
  bool read_directly;
  Made *made;
  Arena arena; // Holds the input, and what is made from it.
} UnitRun;

// One analysis of one unit.
typedef struct {
  Mapping mapping; // First, so that the analysis's pointer to it leads back here.
  UnitRun *unit;
  const Analysis *analysis;
  Channel channel;
  Schema stored_columns;
  uint64_t step;
  uint64_t functions; // How many map_function has been given.
  Text function;      // The one that it is working on.
  bool failed;
  // Of a map_shared. Its rows may tell of a limit, which a later run may not meet.
  bool saw_failure;
} MapRun;

static MapRun *run_of(Mapping *mapping) {
  return (MapRun *)mapping;
}

static void write_fault(RowWriter *writer, Text function, const char *analysis,
                        const Error *fault) {
  Value row[] = {value_text(function), value_string(analysis),
                 value_string(error_code_name(fault->code)), value_string(fault->message)};
  row_writer_row(writer, CHANNEL_ERRORS, schema_without_origin(fault_schema), row);
}

void map_row(Mapping *mapping, const Value *row) {
  MapRun *run = run_of(mapping);
  row_writer_row(run->unit->writer, run->channel, run->stored_columns, row);
}

void map_bytes(Mapping *mapping, Text bytes) {
  for (; bytes.size > 0; bytes = text_from(bytes, FILE_CHUNK_SIZE))
    map_row(mapping, (Value[]){value_text(text_slice(bytes, 0, FILE_CHUNK_SIZE))});
}

void map_damage(Mapping *mapping, const Error *damage) {
  MapRun *run = run_of(mapping);
  run->failed = true;
  write_fault(run->unit->writer, run->function, run->analysis->name, damage);
}

static void write_note(MapRun *run, const char *text, Value count) {
  Value row[NOTE_WIDTH] = {value_string(run->analysis->name), value_string(text), count};
  row_writer_row(run->unit->writer, CHANNEL_NOTES, note_schema, row);
}

void map_warning(Mapping *mapping, const char *format, ...) {
  char warning[KIB];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(warning, sizeof warning, format, arguments);
  va_end(arguments);
  write_note(run_of(mapping), warning, value_null());
}

void map_tally(Mapping *mapping, const char *name, int64_t count) {
  write_note(run_of(mapping), name, value_integer(count));
}

void map_read_directly(Mapping *mapping) {
  run_of(mapping)->unit->read_directly = true;
}

// Runs a step whose failure replaces all that it wrote.
static void run_undoably(MapRun *run, uint64_t id, const char *activity, StepWork *work,
                         void *context) {
  Error failure = {.code = ERROR_ANALYSIS_FAILED};
  uint64_t mark = row_writer_mark(run->unit->writer);
  if (step_run(id, activity, work, context, &failure))
    return;
  row_writer_rewind(run->unit->writer, mark);
  map_damage(&run->mapping, &failure);
}

void map_function(Mapping *mapping, Text function, bool (*work)(void *context, Error *error),
                  void *context) {
  MapRun *run = run_of(mapping);
  Text outer = run->function;
  run->function = function;
  // The count tells functions with no name apart.
  uint64_t id = step_id(run->step + ++run->functions, function);
  run_undoably(run, id, "analysing the function", work, context);
  run->function = outer;
}

typedef struct {
  MapRun *run;
  Made *made;
} Making;

static bool make_shared(void *context, Error *error) {
  MapRun *run = ((Making *)context)->run;
  Made *made = ((Making *)context)->made;
  made->value = made->shared->make(&run->mapping, made->variant, &run->unit->arena, error);
  return made->value != NULL;
}

void *map_shared(Mapping *mapping, const Shared *shared, const char *variant, Error *error) {
  UnitRun *unit = run_of(mapping)->unit;
  Made *made = unit->made;
  while (made && (made->shared != shared || strcmp(made->variant, variant) != 0))
    made = made->older;
  if (!made) {
    made = ARENA_NEW(&unit->arena, Made, 1, error);
    if (!made || !(made->variant = arena_string(&unit->arena, text_of(variant), error)))
      return NULL;
    made->shared = shared;
    made->older = unit->made;
    unit->made = made;
    uint64_t id = step_id(step_id(0, text_of(shared->activity)), text_of(variant));
    if (step_run(id, shared->activity, make_shared, &(Making){run_of(mapping), made},
                 &made->failure))
      return made->value;
  }
  if (!made->value) {
    *error = made->failure;
    run_of(mapping)->saw_failure = true;
  }
  return made->value;
}

// A row that is too large to write spoils the writer, and with it the rows of earlier inputs.
// Dying within the step has the daemon blame this input alone, and resume from the checkpoint.
static void die_of_unwritable_row(const RowWriter *writer) {
  const Error *failure = &writer->failure;
  if (is_storage_failure(failure) || (failure->code == ERROR_NONE && !writer->pending.failed))
    return;
  (void)fprintf(stderr, "%s\n", writer->pending.failed ? "out of memory" : failure->message);
  abort();
}

static bool call_map(void *context, Error *error) {
  MapRun *run = context;
  bool succeeded = run->analysis->map(&run->mapping, error);
  arena_free(run->mapping.arena);
  buffer_free(&run->mapping.scratch);
  row_writer_mark(run->unit->writer);
  die_of_unwritable_row(run->unit->writer);
  return succeeded;
}

static void run_analysis(UnitRun *unit, size_t number) {
  const JobAnalysis *entry = &unit->job->analyses[number];
  MapRun run = {.mapping = {&unit->input, entry->settings, &(Arena){0},
                            .uses_llvm = job_uses_llvm(unit->job, unit->input.kind)},
                .unit = unit,
                .analysis = entry->analysis,
                .channel = CHANNEL_ROWS + (Channel)number,
                .stored_columns = schema_without_origin(analysis_mapped_columns(entry->analysis)),
                .step = step_id(0, text_of(entry->activity)),
                .function = TEXT("")};
  SCOPED(cache_entry_free)
  CacheEntry cached = cache_entry(entry->analysis->uncached ? &(Cache){0} : unit->cache,
                                  &entry->digest, &unit->digest);
  if (cache_replay(&cached, unit->writer, run.channel)) {
    unit->statuses[number] = UNIT_CACHED;
    return;
  }
  row_writer_mark(unit->writer);
  unit->writer->tee = cache_record(&cached);
  run_undoably(&run, run.step, entry->activity, call_map, &run);
  unit->writer->tee = NULL;
  if (!run.failed && !run.saw_failure)
    cache_keep(&cached);
  unit->saw_failure |= run.saw_failure;
  unit->statuses[number] = run.failed ? UNIT_FAILED : UNIT_SUCCEEDED;
}

// Freeing a damaged module can crash too, so the step that loads the input lasts until it is freed.
static bool load_and_analyse(void *context, Error *error) {
  UnitRun *run = context;
  const Input *input = &run->input;
  bool loaded = unit_load(run->unit, &run->arena, &run->input, error) &&
                (!run->cache->directory || digest_input(input, &run->digest, error));
  if (loaded && (KIND_BIT(input->kind) & READS_IR & run->job->reads)) {
    Text bytes = text_slice(input->stream, input->begin, input->end);
    run->hash = value_unsigned(XXH3_64bits(bytes.data, bytes.size));
  }
  for (size_t i = 0; loaded && i < run->job->count; i++)
    if (analysis_reads(run->job->analyses[i].analysis, input->kind))
      run_analysis(run, i);
  step_restart_as("freeing the input");
  arena_free(&run->arena);
  return loaded;
}

static void run_analyses(UnitRun *run) {
  Error failure;
  if (step_run(step_id(0, TEXT("load")), "loading the input", load_and_analyse, run, &failure))
    return;
  for (size_t i = 0; i < run->job->count; i++) {
    const Analysis *analysis = run->job->analyses[i].analysis;
    if (analysis_reads(analysis, run->unit->kind)) {
      run->statuses[i] = UNIT_FAILED;
      write_fault(run->writer, TEXT(""), analysis->name, &failure);
    }
  }
}

bool map_unit(const Job *job, const Unit *unit, const Digest *key, Cache *cache, RowWriter *writer,
              InputCounts *counts, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  char *statuses = ARENA_NEW(&arena, char, job->count, error);
  if (!statuses)
    return false;
  UnitRun run = {.job = job,
                 .unit = unit,
                 .cache = cache,
                 .writer = writer,
                 .statuses = statuses,
                 .hash = value_null()};
  row_writer_origin(writer, text_of(unit->project), text_of(unit->module));
  if (unit->failure) {
    memset(statuses, UNIT_FAILED, job->count);
    write_fault(writer, TEXT(""), "", unit->failure);
  } else {
    run_analyses(&run);
  }
  *counts = statuses_count((Text){statuses, job->count}, run.read_directly);
  bool has_key = key && !counts->failed && !run.saw_failure;
  Value outcome[OUTCOME_WIDTH] = {
      value_integer(unit->continues), run.hash, value_text((Text){statuses, job->count}),
      has_key ? value_text(KEY_OF(*key)) : value_null(), value_integer(run.read_directly)};
  row_writer_row(writer, CHANNEL_OUTCOMES, outcome_schema, outcome);
  row_writer_mark(writer);
  return error_check(&writer->failure, error) && buffer_check(&writer->pending, error);
}
