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
  char *verdicts;  // Of the newest input, over its pieces so far.
  bool direct;     // Whether all of those pieces were read directly.
  ARRAY(Fingerprint) fingerprints;
  Buffer message;
} Survey;

static void survey_free(Survey *survey) {
  shard_reader_free(&survey->reader);
  array_free(&survey->fingerprints);
  buffer_free(&survey->message);
}

static bool damaged(Error *error) {
  return FAIL(error, ERROR_STORE_DAMAGED, "a shard is damaged, or belongs to another job");
}

static void count_newest_input(Survey *survey) {
  Finisher *finisher = survey->finisher;
  if (survey->inputs == 0)
    return;
  input_counts_add(&finisher->inputs,
                   verdicts_count((Text){survey->verdicts, finisher->job.count}, survey->direct));
  for (size_t i = 0; i < finisher->job.count; i++) {
    finisher->results[i].succeeded_inputs +=
        survey->verdicts[i] == VERDICT_SUCCEEDED || survey->verdicts[i] == VERDICT_CACHED;
    finisher->results[i].failed_inputs += survey->verdicts[i] == VERDICT_FAILED;
    survey->verdicts[i] = VERDICT_UNREAD;
  }
}

static bool add_fingerprint(Survey *survey, uint64_t hash, Error *error) {
  size_t count = survey->fingerprints.count;
  Fingerprint fingerprint = {hash, survey->inputs - 1};
  if (count == 0 || survey->fingerprints.items[count - 1].input != fingerprint.input)
    return ARRAY_PUSH(&survey->fingerprints, fingerprint, error);
  Fingerprint *earlier_pieces = &survey->fingerprints.items[count - 1];
  earlier_pieces->hash = XXH3_64bits_withSeed(&hash, sizeof hash, earlier_pieces->hash);
  return true;
}

static bool add_outcome(Survey *survey, Text *payload, Error *error) {
  Value row[OUTCOME_WIDTH];
  size_t count = survey->finisher->job.count;
  if (!row_decode(payload, outcome_schema, row) || row[OUTCOME_VERDICTS].text.size != count ||
      (row[OUTCOME_CONTINUES].integer && survey->inputs == 0))
    return damaged(error);
  if (!row[OUTCOME_CONTINUES].integer) {
    count_newest_input(survey);
    survey->inputs++;
    survey->direct = true;
  }
  survey->direct &= row[OUTCOME_DIRECT].integer != 0;
  const char *verdicts = row[OUTCOME_VERDICTS].text.data;
  for (size_t i = 0; i < count; i++)
    if (verdicts[i] > survey->verdicts[i])
      survey->verdicts[i] = verdicts[i];
  return row[OUTCOME_HASH].is_null || add_fingerprint(survey, row[OUTCOME_HASH].natural, error);
}

static bool add_warning(Survey *survey, Text warning, Error *error) {
  survey->message.size = 0;
  origin_append(&survey->message, survey->reader.rows.origin);
  buffer_append(&survey->message, TEXT(": "));
  buffer_append(&survey->message, warning);
  warnings_add(&survey->finisher->input_warnings, buffer_text(&survey->message));
  return buffer_check(&survey->message, error);
}

static bool add_note(Survey *survey, Text *payload, Error *error) {
  Finisher *finisher = survey->finisher;
  Value row[NOTE_WIDTH];
  if (!row_decode(payload, note_schema, row))
    return damaged(error);
  if (row[NOTE_COUNT].is_null)
    return add_warning(survey, row[NOTE_TEXT].text, error);
  for (size_t i = 0; i < finisher->job.count; i++) {
    Result *result = &finisher->results[i];
    if (text_is(row[NOTE_ANALYSIS].text, finisher->job.analyses[i].analysis->name) &&
        !groups_add(&result->tallies, row, &result->failure))
      result->ending = RESULT_FINISH_FAILED;
  }
  return true;
}

static bool add_frame(Survey *survey, Frame frame, Error *error) {
  Finisher *finisher = survey->finisher;
  if (frame.channel >= CHANNEL_ROWS + finisher->job.count)
    return damaged(error);
  if (frame.channel >= CHANNEL_ROWS)
    finisher->results[frame.channel - CHANNEL_ROWS].mapped_rows += frame.rows;
  for (unsigned i = 0; frame.channel == CHANNEL_OUTCOMES && i < frame.rows; i++)
    if (!add_outcome(survey, &frame.payload, error))
      return false;
  for (unsigned i = 0; frame.channel == CHANNEL_NOTES && i < frame.rows; i++)
    if (!add_note(survey, &frame.payload, error))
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
static bool append_name(Survey *survey, uint64_t input, uint64_t *passed, Error *error) {
  for (Value row[OUTCOME_WIDTH]; *passed <= input; *passed += !row[OUTCOME_CONTINUES].integer)
    if (!shard_reader_row(&survey->reader, CHANNEL_OUTCOMES, outcome_schema, row))
      return shard_reader_check(&survey->reader, error) && damaged(error);
  origin_append(&survey->message, survey->reader.rows.origin);
  return true;
}

static bool warn_of_copies(Survey *survey, Error *error) {
  ARRAY_SORT(&survey->fingerprints, compare_fingerprints);
  const Fingerprint *example = NULL; // The earliest copy. Its original lies just before it.
  uint64_t copies = 0;
  for (size_t i = 1; i < survey->fingerprints.count; i++) {
    const Fingerprint *next = &survey->fingerprints.items[i];
    if (next->hash != next[-1].hash)
      continue;
    copies++;
    example = example && example->input < next->input ? example : next;
  }
  if (!example)
    return true;
  Buffer *message = &survey->message;
  uint64_t passed = 0;
  shard_reader_free(&survey->reader);
  message->size = 0;
  buffer_printf(message, "%" PRIu64 " %s identical to another, and all are counted; for example ",
                copies, copies == 1 ? "module is" : "modules are");
  if (!append_name(survey, example[-1].input, &passed, error))
    return false;
  buffer_append(message, TEXT(" and "));
  if (!append_name(survey, example->input, &passed, error))
    return false;
  warnings_add(&survey->finisher->warnings, buffer_text(message));
  return buffer_check(message, error);
}

bool finisher_survey(Finisher *finisher, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  SCOPED(survey_free) Survey survey = {.finisher = finisher, .reader.shards = &finisher->shards};
  survey.verdicts = ARENA_NEW(&arena, char, finisher->job.count, error);
  if (!survey.verdicts)
    return false;
  for (Frame frame; shard_reader_frame(&survey.reader, &frame);)
    if (!add_frame(&survey, frame, error))
      return false;
  count_newest_input(&survey);
  return shard_reader_check(&survey.reader, error) && warn_of_copies(&survey, error);
}
