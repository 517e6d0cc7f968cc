// What each chain of calls allocated, and whose line that really is.
#include "analysis/stats/ir/selection.h"
#include "analysis/stats/profile/paths.h"

enum {
  FUNCTION,
  SOURCE_FILE,
  LINE,
  OBJECTS,
  BYTES,
  PEAK,
  BYTES_LOADED,
  BYTES_STORED,
  LOAD_OPS,
  STORE_OPS,
  FREED,
  TOTAL_LIFETIME,
  LONGEST_LIFETIME,
  MEAN_LIFETIME,
  ALLOCATOR,
  STACK,
  WIDTH
};

static const Column columns[WIDTH] = {
    COLUMN_AS(IDENTITY, FUNCTION, "function", SYMBOL, KEY,
              "The innermost function on the stack that is your own and is not a wrapper"),
    COLUMN_AS(IDENTITY, FILE, "file", TEXT, KEY, "The source file of its call"),
    COLUMN_AS(POSITION, LINE, "line", INTEGER, KEY, "The line of that call"),
    COLUMN("objects", INTEGER, SUM, "The objects that this stack allocated"),
    COLUMN("bytes", INTEGER, SUM, "The bytes of those objects"),
    COLUMN("peak_bytes", INTEGER, MAX,
           "The most of its bytes that one process had at once. Where threads or several calls on "
           "one line share the stack, it is the sum of their peaks"),
    COLUMN("bytes_loaded", INTEGER, SUM, "The bytes read from its objects"),
    COLUMN("bytes_stored", INTEGER, SUM, "The bytes written to them"),
    COLUMN("load_ops", INTEGER, SUM, "The accesses that read them"),
    COLUMN("store_ops", INTEGER, SUM, "The accesses that wrote them"),
    COLUMN("freed", INTEGER, SUM, "The objects that were seen to be freed"),
    COLUMN("total_lifetime", INTEGER, SUM,
           "The sum of their lifetimes. A lifetime is the number of allocations that the process "
           "made while the object lived, so a temporary's is near 0"),
    COLUMN("longest_lifetime", INTEGER, MAX, "The longest of them; null if none was freed"),
    COLUMN("mean_lifetime", REAL, NONE, "total_lifetime / freed"),
    COLUMN_AS(IDENTITY, NAME, "allocator", SYMBOL, KEY, "The function that it calls at last"),
    COLUMN_AS(POSITION, SENTENCE, "stack", PROSE, KEY,
              "The calls, inlined ones too, as FUNCTION FILE:LINE, the outermost first, between "
              "semicolons"),
};

static const Parameter parameters[] = {{.name = "wrappers",
                                        .kind = PARAMETER_TEXTS,
                                        .help = "A function to take for a wrapper, whatever it "
                                                "returns, by its mangled or demangled name"}};

static bool prepare(const Arguments *arguments, Arena *arena, const void **settings, Error *error) {
  return (*settings = selection_of(argument_named(arguments, "wrappers"), arena, error));
}

typedef struct {
  Mapping *mapping;
  Groups stacks;
  ARRAY(const ProfileFrame *) frames; // Of the current stack, the innermost first.
  const ProfileFrame *blamed;
  bool is_cut;
} Stacks;

static void stacks_free(Stacks *stacks) {
  groups_free(&stacks->stacks);
  array_free(&stacks->frames);
}

// A function is a wrapper only as long as the allocator's own result is what gets passed up.
static bool walk_stack(Stacks *stacks, ProfileCaller caller, Error *error) {
  bool is_passed_up = true;
  const ProfileFrame *last_own = NULL;
  stacks->frames.count = 0;
  stacks->blamed = NULL;
  for (; caller.path; caller = caller.path->caller) {
    uint64_t position = 0;
    for (const ProfileFrame *frame = caller.call->frame; frame; frame = frame->outer, position++) {
      bool is_named = false;
      if (!ARRAY_PUSH(&stacks->frames, frame, error) ||
          !selection_takes(stacks->mapping->settings, stacks->mapping, &frame->place.function, 1,
                           &is_named, error))
        return false;
      is_passed_up = is_named || (is_passed_up && position < caller.call->returning_frames);
      last_own = frame->is_library ? last_own : frame;
      if (!stacks->blamed && !frame->is_library && !is_passed_up)
        stacks->blamed = frame;
    }
  }
  stacks->is_cut = caller.is_cut;
  if (!stacks->blamed && stacks->frames.count > 0)
    stacks->blamed = last_own ? last_own : stacks->frames.items[stacks->frames.count - 1];
  return true;
}

static void write_stack(Buffer *out, const Stacks *stacks) {
  out->size = 0;
  buffer_append(out, stacks->is_cut ? CUT_FRAME : TEXT(""));
  for (size_t i = stacks->frames.count; i-- > 0;) {
    ProfileLocation place = stacks->frames.items[i]->place;
    buffer_append(out, out->size ? FRAME_SEPARATOR : TEXT(""));
    buffer_append(out, place.function);
    if (place.file.size) {
      buffer_append_byte(out, ' ');
      buffer_append(out, place.file);
      buffer_printf(out, ":%u", place.line);
    }
  }
}

static bool add_allocations(Stacks *stacks, const ProfileAllocations *allocations, Error *error) {
  const uint64_t *figures = allocations->figures;
  const uint64_t numbers[] = {
      figures[IRSTAT_FIGURE_ALLOCATIONS],   figures[IRSTAT_FIGURE_BYTES_ALLOCATED],
      figures[IRSTAT_FIGURE_MAX_FOOTPRINT], figures[IRSTAT_FIGURE_BYTES_LOADED],
      figures[IRSTAT_FIGURE_BYTES_STORED],  figures[IRSTAT_FIGURE_LOAD_OPS],
      figures[IRSTAT_FIGURE_STORE_OPS],     allocations->freed,
      allocations->total_lifetime,          allocations->longest_lifetime};
  Buffer *text = &stacks->mapping->scratch;
  if (!walk_stack(stacks, allocations->caller, error))
    return false;
  write_stack(text, stacks);
  Value row[WIDTH] = {[MEAN_LIFETIME] = value_null(),
                      [ALLOCATOR] = value_text(allocations->site->name),
                      [STACK] = value_text(buffer_text(text))};
  values_of_location(stacks->blamed ? stacks->blamed->place : allocations->site->place,
                     &row[FUNCTION]);
  bool is_used = false;
  for (size_t i = 0; i < COUNT_OF(numbers); i++) {
    is_used |= numbers[i] > 0;
    if (!value_of_product(numbers[i], 1, &columns[OBJECTS + i], &row[OBJECTS + i], error))
      return false;
  }
  row[LONGEST_LIFETIME].is_null = allocations->freed == 0;
  return buffer_check(text, error) && (!is_used || groups_add(&stacks->stacks, row, error));
}

static bool map(Mapping *mapping, Error *error) {
  const Profile *profile = profile_with(mapping, IRSTAT_TRACK_STACKS, error);
  if (!profile)
    return false;
  Column summed[WIDTH];
  memcpy(summed, columns, sizeof columns);
  summed[PEAK].merge = MERGE_SUM;
  SCOPED(stacks_free) Stacks stacks = {mapping, .stacks.schema = SCHEMA_OF(summed)};
  for (size_t m = 0; m < profile->count; m++)
    for (size_t i = 0; i < profile->items[m].allocations.count; i++)
      if (!add_allocations(&stacks, &profile->items[m].allocations.items[i], error))
        return false;
  warn_of_cut_paths(mapping, profile);
  map_groups(mapping, &stacks.stacks);
  return true;
}

static bool finish(Finishing *finishing, Error *error) {
  SCOPED(groups_free) Groups stacks = {.schema = SCHEMA_OF(columns)};
  if (!finish_group(finishing, &stacks, error))
    return false;
  groups_sort_descending(&stacks, BYTES);
  for (size_t i = 0; i < stacks.rows.count; i++) {
    Value *row = stacks.rows.items[i];
    if (row[FREED].integer > 0)
      row[MEAN_LIFETIME] =
          value_real((double)row[TOTAL_LIFETIME].integer / (double)row[FREED].integer);
  }
  finish_groups(finishing, &stacks);
  selection_warn(finishing->settings, finishing);
  return true;
}

ANALYSIS(allocation_stacks) = {
    .name = "allocation_stacks",
    .version = 1,
    .help = "Each distinct stack that allocated, most bytes first. The program must be "
            "instrumented with track=stacks",
    .columns = SCHEMA_OF(columns),
    .parameters = PARAMETERS_OF(parameters),
    .plan = {.reads = READS_PROFILES, .cost = COST_OF_READING_PROFILES, .prepare = prepare},
    .map = map,
    .finish = finish,
};
