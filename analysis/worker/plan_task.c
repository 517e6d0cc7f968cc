// The plan task: lists a job's inputs, and cuts them into shards.
#include "analysis/base/file.h"
#include "analysis/worker/fields.h"
#include "analysis/worker/input_table.h"
#include "analysis/worker/job.h"
#include "analysis/worker/listing_request.h"
#include "analysis/worker/no_input.h"
#include "analysis/worker/step.h"
#include "analysis/worker/tasks.h"
#include "analysis/worker/unit_rows.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

// Costs are in nanoseconds.
enum {
  COST_OF_CONSULTING = 20, // For each byte.
  COST_PER_UNIT = 20 * 1000,
  SMALLEST_SHARD_COST = 2 * 1000 * 1000,
  LARGEST_SHARD_COST = 2 * 1000 * 1000 * 1000,
  LARGEST_SHARD_UNITS = 2000,
};

typedef struct {
  size_t number;
  size_t end; // Its units lie between the previous shard's end and this.
  uint64_t cost;
} Shard;

typedef struct {
  Job job;
  ListingRequest request;
  Listing listing;
  uint64_t workers;
  uint64_t cost_per_byte[KIND_COUNT];
  ARRAY(Shard) shards;
  Error refusal; // Set if there is nothing to read. The job then only lists its files.
} Planner;

static void planner_free(Planner *planner) {
  listing_free(&planner->listing);
  array_free(&planner->shards);
}

// What is left would only have been consulted.
static bool refuse(Planner *planner, Error *error) {
  Listing *listing = &planner->listing;
  for (size_t i = 0; i < listing->units.count; i++)
    listing->units.items[i].skip_reason = NOT_READ;
  return listing_drop_skipped(listing, error) &&
         no_input_explain(&planner->job, &planner->request, listing, &planner->refusal, error);
}

static unsigned cost_per_byte(const Job *job, const Analysis *analysis, InputKind kind) {
  if (!analysis_reads(analysis, kind))
    return 0;
  if (analysis->plan.consults & KIND_BIT(kind))
    return COST_OF_CONSULTING;
  bool direct = analysis->plan.direct && kind == KIND_BITCODE && !job_uses_llvm(job, kind);
  return direct ? COST_OF_READING_DIRECTLY : analysis->plan.cost;
}

static bool has_input(const Planner *planner) {
  for (size_t i = 0; i < planner->listing.units.count; i++) {
    const Unit *unit = &planner->listing.units.items[i];
    if (unit->failure || (planner->request.wanted & KIND_BIT(unit->kind)))
      return true;
  }
  return false;
}

static bool list_inputs(void *context, Error *error) {
  Planner *planner = context;
  for (size_t i = 0; i < planner->job.count; i++) {
    const Analysis *analysis = planner->job.analyses[i].analysis;
    planner->request.wanted |= analysis->plan.reads;
    planner->request.wants_provenance |= analysis->plan.wants_provenance;
    planner->request.consulted |= analysis->plan.consults;
    for (InputKind kind = 0; kind < KIND_COUNT; kind++)
      planner->cost_per_byte[kind] += cost_per_byte(&planner->job, analysis, kind);
  }
  return listing_make(&planner->request, &planner->listing, error) &&
         (has_input(planner) || refuse(planner, error));
}

static uint64_t unit_cost(const Planner *planner, size_t index) {
  // An estimate past an hour tells nothing more, and the cap keeps the sums far from overflow.
  const double largest = 3600e9;
  const Unit *unit = &planner->listing.units.items[index];
  if (unit->failure)
    return COST_PER_UNIT;
  double cost = (double)(unit->end - unit->begin) * (double)planner->cost_per_byte[unit->kind];
  return COST_PER_UNIT + (uint64_t)(cost < largest ? cost : largest);
}

// Shards shrink with the work that remains, so that the workers end at about the same time.
static Shard next_shard(const Planner *planner, size_t begin, uint64_t remaining) {
  uint64_t wanted = larger(remaining / larger(planner->workers, 1) / 2, SMALLEST_SHARD_COST);
  size_t last = smaller(planner->listing.units.count, begin + LARGEST_SHARD_UNITS);
  Shard shard = {planner->shards.count, begin + 1, unit_cost(planner, begin)};
  for (; shard.end < last; shard.end++) {
    uint64_t more = unit_cost(planner, shard.end);
    // A unit joins only if that brings the shard nearer to the wanted cost.
    if (shard.cost + more / 2 > wanted || shard.cost + more > LARGEST_SHARD_COST)
      break;
    shard.cost += more;
  }
  return shard;
}

static bool cut_shards(Planner *planner, uint64_t remaining, Error *error) {
  for (size_t begin = 0; begin < planner->listing.units.count;) {
    Shard shard = next_shard(planner, begin, remaining);
    if (!ARRAY_PUSH(&planner->shards, shard, error))
      return false;
    begin = shard.end;
    remaining -= shard.cost;
  }
  return true;
}

static int compare_costliest_first(const void *left, const void *right) {
  const Shard *a = left;
  const Shard *b = right;
  if (a->cost != b->cost)
    return a->cost > b->cost ? -1 : 1;
  return (a->number > b->number) - (a->number < b->number);
}

// A large module that started last would leave the other workers idle while it is read.
static bool order_shards(Planner *planner, json_t *order, Error *error) {
  ARRAY_SORT(&planner->shards, compare_costliest_first);
  for (size_t i = 0; i < planner->shards.count; i++)
    if (!json_push(order, json_integer((json_int_t)planner->shards.items[i].number), error))
      return false;
  return true;
}

static json_t *describe_shard(Section section, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  char *bytes = ARENA_NEW(&arena, char, section.size, error);
  if (!bytes || !file_read_at(section.file, section.offset, bytes, section.size, error))
    return NULL;
  char hash[sizeof "0123456789abcdef"];
  (void)snprintf(hash, sizeof hash, "%016" PRIx64, XXH3_64bits(bytes, section.size));
  return json_build(error, "[I, I, s]", (json_int_t)section.offset, (json_int_t)section.size, hash);
}

// The table of inputs comes first in the file.
static bool write_shards(const Planner *planner, int file, uint64_t *table_size, json_t *shards,
                         Error *error) {
  SCOPED(row_writer_free) RowWriter writer = {0};
  row_writer_start(&writer, file, 0);
  input_table_plan(&writer, &planner->listing);
  if (!row_writer_end(&writer, error))
    return false;
  *table_size = writer.flushed;
  for (size_t i = 0, next = 0; i < planner->shards.count; i++) {
    uint64_t offset = writer.flushed;
    row_writer_start(&writer, file, offset);
    for (; next < planner->shards.items[i].end; next++)
      unit_write(&writer, &planner->listing.units.items[next]);
    if (!row_writer_end(&writer, error))
      return false;
    json_t *shard = describe_shard((Section){file, offset, writer.flushed - offset}, error);
    if (!shard || !json_push(shards, shard, error))
      return false;
  }
  return true;
}

static json_t *write_plan(Planner *planner, int file, Error *error) {
  const Listing *listing = &planner->listing;
  uint64_t inputs = 0;
  uint64_t cost = 0;
  for (size_t i = 0; i < listing->units.count; i++) {
    inputs += !listing->units.items[i].continues;
    cost += unit_cost(planner, i);
  }
  SCOPED(json_release) json_t *warnings = json_array();
  for (size_t i = 0; i < listing->warnings.count; i++)
    if (!json_push(warnings, json_bytes(text_of(listing->warnings.items[i])), error))
      return NULL;
  SCOPED(json_release) json_t *shards = json_array();
  SCOPED(json_release) json_t *order = json_array();
  uint64_t table_size = 0;
  if (!cut_shards(planner, cost, error) ||
      !write_shards(planner, file, &table_size, shards, error) ||
      !order_shards(planner, order, error))
    return NULL;
  return json_build(
      error, "{s:I, s:I, s:O, s:o, s:I, s:I, s:O, s:O, s:I, s:o}", "inputs", (json_int_t)inputs,
      "skipped", (json_int_t)listing->skipped.count, "warnings", warnings, "own_project",
      listing->own_project ? json_bytes(text_of(listing->own_project)) : json_null(),
      "newest_change", (json_int_t)listing->newest_change, "cost", (json_int_t)cost, "shards",
      shards, "order", order, "table_size", (json_int_t)table_size, "refusal",
      planner->refusal.code ? json_of_error(&planner->refusal) : json_null());
}

json_t *plan_task(const json_t *task, Arena *arena, Error *error) {
  SCOPED(planner_free) Planner planner = {0};
  if (!job_read(json_object_get(task, "job"), arena, &planner.job, error) ||
      !listing_request_read(task, arena, &planner.request, error) ||
      !field_number(task, "workers", &planner.workers, error) ||
      !step_run(step_id(0, TEXT("list")), "listing the inputs", list_inputs, &planner, error))
    return NULL;
  SCOPED(file_close) int file = field_open_output(task, O_TRUNC, arena, error);
  return file < 0 ? NULL : write_plan(&planner, file, error);
}
