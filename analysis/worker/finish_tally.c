// The first stage of a finish task: what the shards say of the inputs.
#include "analysis/table/encoding.h"
#include "analysis/worker/finisher.h"

#include <inttypes.h>
#include <xxhash.h>

typedef struct {
  uint64_t hash;
  uint64_t input;
} Fingerprint;

typedef struct {
  Finisher *finisher;
  ShardReader reader;
  uint64_t inputs; // How many have begun.
  char *statuses;  // Of the newest input, over its pieces so far.
  bool direct;     // Whether all of those pieces were read directly.
  ARRAY(Fingerprint) fingerprints;
  Buffer message;
} Tally;

static void tally_free(Tally *tally) {
  shard_reader_free(&tally->reader);
  array_free(&tally->fingerprints);
  buffer_free(&tally->message);
}

static bool damaged(Error *error) {
  return FAIL(error, ERROR_STORE_DAMAGED, "a shard is damaged, or belongs to another job");
}

static void count_newest_input(Tally *tally) {
  Finisher *finisher = tally->finisher;
  if (tally->inputs == 0)
    return;
  input_counts_add(&finisher->inputs,
                   statuses_count((Text){tally->statuses, finisher->job.count}, tally->direct));
  for (size_t i = 0; i < finisher->job.count; i++) {
    finisher->results[i].succeeded_inputs +=
        tally->statuses[i] == UNIT_SUCCEEDED || tally->statuses[i] == UNIT_CACHED;
    finisher->results[i].failed_inputs += tally->statuses[i] == UNIT_FAILED;
    tally->statuses[i] = UNIT_UNREAD;
  }
}

static bool add_fingerprint(Tally *tally, uint64_t hash, Error *error) {
  size_t count = tally->fingerprints.count;
  Fingerprint fingerprint = {hash, tally->inputs - 1};
  if (count == 0 || tally->fingerprints.items[count - 1].input != fingerprint.input)
    return ARRAY_PUSH(&tally->fingerprints, fingerprint, error);
  Fingerprint *earlier_pieces = &tally->fingerprints.items[count - 1];
  earlier_pieces->hash = XXH3_64bits_withSeed(&hash, sizeof hash, earlier_pieces->hash);
  return true;
}

static bool add_outcome(Tally *tally, Text *payload, Error *error) {
  Value row[OUTCOME_WIDTH];
  size_t count = tally->finisher->job.count;
  if (!row_decode(payload, outcome_schema, row) || row[OUTCOME_STATUSES].text.size != count ||
      (row[OUTCOME_CONTINUES].integer && tally->inputs == 0))
    return damaged(error);
  if (!row[OUTCOME_CONTINUES].integer) {
    count_newest_input(tally);
    tally->inputs++;
    tally->direct = true;
  }
  tally->direct &= row[OUTCOME_DIRECT].integer != 0;
  const char *statuses = row[OUTCOME_STATUSES].text.data;
  for (size_t i = 0; i < count; i++)
    if (statuses[i] > tally->statuses[i])
      tally->statuses[i] = statuses[i];
  return row[OUTCOME_HASH].is_null || add_fingerprint(tally, row[OUTCOME_HASH].natural, error);
}

static bool add_warning(Tally *tally, Text warning, Error *error) {
  tally->message.size = 0;
  origin_append(&tally->message, tally->reader.rows.origin);
  buffer_append(&tally->message, TEXT(": "));
  buffer_append(&tally->message, warning);
  warnings_add(&tally->finisher->input_warnings, buffer_text(&tally->message));
  return buffer_check(&tally->message, error);
}

static bool add_note(Tally *tally, Text *payload, Error *error) {
  Finisher *finisher = tally->finisher;
  Value row[NOTE_WIDTH];
  if (!row_decode(payload, note_schema, row))
    return damaged(error);
  if (row[NOTE_COUNT].is_null)
    return add_warning(tally, row[NOTE_TEXT].text, error);
  for (size_t i = 0; i < finisher->job.count; i++) {
    Result *result = &finisher->results[i];
    if (text_is(row[NOTE_ANALYSIS].text, finisher->job.analyses[i].analysis->name) &&
        !groups_add(&result->tallies, row, &result->failure))
      result->ending = RESULT_FINISH_FAILED;
  }
  return true;
}

static bool add_frame(Tally *tally, Frame frame, Error *error) {
  Finisher *finisher = tally->finisher;
  if (frame.channel >= CHANNEL_ROWS + finisher->job.count)
    return damaged(error);
  if (frame.channel >= CHANNEL_ROWS)
    finisher->results[frame.channel - CHANNEL_ROWS].mapped_rows += frame.rows;
  for (unsigned i = 0; frame.channel == CHANNEL_OUTCOMES && i < frame.rows; i++)
    if (!add_outcome(tally, &frame.payload, error))
      return false;
  for (unsigned i = 0; frame.channel == CHANNEL_NOTES && i < frame.rows; i++)
    if (!add_note(tally, &frame.payload, error))
      return false;
  return true;
}

static int compare_fingerprints(const void *left, const void *right) {
  const Fingerprint *a = left;
  const Fingerprint *b = right;
  if (a->hash != b->hash)
    return a->hash < b->hash ? -1 : 1;
  return (a->input > b->input) - (a->input < b->input);
}

// Names are not kept in memory, so this reads on through the shards until it meets the input.
static bool append_name(Tally *tally, uint64_t input, uint64_t *passed, Error *error) {
  for (Value row[OUTCOME_WIDTH]; *passed <= input; *passed += !row[OUTCOME_CONTINUES].integer)
    if (!shard_reader_row(&tally->reader, CHANNEL_OUTCOMES, outcome_schema, row))
      return shard_reader_check(&tally->reader, error) && damaged(error);
  origin_append(&tally->message, tally->reader.rows.origin);
  return true;
}

static bool warn_of_copies(Tally *tally, Error *error) {
  ARRAY_SORT(&tally->fingerprints, compare_fingerprints);
  const Fingerprint *example = NULL; // The earliest copy. Its original lies just before it.
  uint64_t copies = 0;
  for (size_t i = 1; i < tally->fingerprints.count; i++) {
    const Fingerprint *next = &tally->fingerprints.items[i];
    if (next->hash != next[-1].hash)
      continue;
    copies++;
    example = example && example->input < next->input ? example : next;
  }
  if (!example)
    return true;
  Buffer *message = &tally->message;
  uint64_t passed = 0;
  shard_reader_free(&tally->reader);
  message->size = 0;
  buffer_printf(message, "%" PRIu64 " %s identical to another, and all are counted; for example ",
                copies, copies == 1 ? "module is" : "modules are");
  if (!append_name(tally, example[-1].input, &passed, error))
    return false;
  buffer_append(message, TEXT(" and "));
  if (!append_name(tally, example->input, &passed, error))
    return false;
  warnings_add(&tally->finisher->warnings, buffer_text(message));
  return buffer_check(message, error);
}

bool finisher_tally(Finisher *finisher, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  SCOPED(tally_free) Tally tally = {.finisher = finisher, .reader.shards = &finisher->shards};
  tally.statuses = ARENA_NEW(&arena, char, finisher->job.count, error);
  if (!tally.statuses)
    return false;
  for (Frame frame; shard_reader_frame(&tally.reader, &frame);)
    if (!add_frame(&tally, frame, error))
      return false;
  count_newest_input(&tally);
  return shard_reader_check(&tally.reader, error) && warn_of_copies(&tally, error);
}
