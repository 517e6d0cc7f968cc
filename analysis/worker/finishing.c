// The second stage of a finish task: writes one result. It implements analysis/stats/finishing.h.
#include "analysis/base/file.h"
#include "analysis/query/engine.h"
#include "analysis/worker/finisher.h"
#include "analysis/worker/step.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>

enum { ROWS_PER_CLOCK_RESTART = 256 };

typedef struct {
  Finishing finishing; // First, so that the analysis's pointer to it leads back here.
  Finisher *finisher;
  const Analysis *analysis;
  Result *result;
  Channel channel;
  ShardReader reader;
  Value *mapped_row;
  QueryRows selected; // It has no engine unless finish_next gives these rows.
  RowWriter writer;
  Schema columns;
  uint64_t rows_written;
  uint64_t rows_moved; // Read or written.
} FinishRun;

static void finish_run_free(FinishRun *run) {
  shard_reader_free(&run->reader);
  row_writer_free(&run->writer);
}

static FinishRun *run_of(Finishing *finishing) {
  return (FinishRun *)finishing;
}

// The time limit is for a step that is stuck, and not for one that has many rows.
static void note_row_moved(FinishRun *run) {
  if (++run->rows_moved % ROWS_PER_CLOCK_RESTART == 0)
    step_restart_clock();
}

const Value *finish_next(Finishing *finishing) {
  FinishRun *run = run_of(finishing);
  note_row_moved(run);
  if (run->selected.engine)
    return query_rows_next(&run->selected);
  return shard_reader_row(&run->reader, run->channel, finishing->mapped_columns, run->mapped_row)
             ? run->mapped_row
             : NULL;
}

void finish_rewind(Finishing *finishing) {
  ShardReader *reader = &run_of(finishing)->reader;
  if (run_of(finishing)->selected.engine)
    query_rows_rewind(&run_of(finishing)->selected);
  else if (reader->rows.failure.code == ERROR_NONE)
    shard_reader_free(reader);
}

bool finish_group(Finishing *finishing, Groups *groups, Error *error) {
  finish_rewind(finishing);
  for (const Value *row; (row = finish_next(finishing));)
    if (!groups_add(groups, row, error))
      return false;
  return true;
}

int64_t result_tally(const Result *result, const char *name) {
  const Groups *tallies = &result->tallies;
  for (size_t i = 0; i < tallies->rows.count; i++)
    if (text_is(tallies->rows.items[i][NOTE_TEXT].text, name))
      return tallies->rows.items[i][NOTE_COUNT].integer;
  return 0;
}

int64_t finish_tally(const Finishing *finishing, const char *name) {
  return result_tally(((const FinishRun *)finishing)->result, name);
}

void finish_columns(Finishing *finishing, Schema columns) {
  run_of(finishing)->columns = columns;
}

void finish_row(Finishing *finishing, const Value *row) {
  FinishRun *run = run_of(finishing);
  if (run->rows_written++ == 0)
    row_writer_schema(&run->writer, run->columns);
  row_writer_row(&run->writer, CHANNEL_ROWS, run->columns, row);
  note_row_moved(run);
}

void finish_bytes(Finishing *finishing, Text bytes) {
  for (; bytes.size > 0; bytes = text_from(bytes, FILE_CHUNK_SIZE))
    finish_row(finishing, (Value[]){value_text(text_slice(bytes, 0, FILE_CHUNK_SIZE))});
}

bool finish_as_file(Finishing *finishing, const char *media_type, const char *name, Error *error) {
  Result *result = run_of(finishing)->result;
  json_release(&result->file);
  result->file = json_build(error, "{s:s, s:s}", "media_type", media_type, "name", name);
  return result->file != NULL;
}

void finish_warning(Finishing *finishing, const char *format, ...) {
  char warning[KIB];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(warning, sizeof warning, format, arguments);
  va_end(arguments);
  warnings_add(&run_of(finishing)->finisher->warnings, text_of(warning));
}

void finish_groups(Finishing *finishing, Groups *groups) {
  for (size_t i = 0; i < groups->rows.count; i++)
    finish_row(finishing, groups->rows.items[i]);
  groups_free(groups);
}

static bool same_origin(const Value *a, const Value *b) {
  return text_equal(a[1].text, b[1].text) && text_equal(a[0].text, b[0].text);
}

bool finish_by_merging(Finishing *finishing, Error *error) {
  SCOPED(groups_free) Groups groups = {.schema = finishing->mapped_columns};
  // Inputs come in order of their names. Where those are keys, one input in memory is enough.
  bool by_input = schema_origin_count(groups.schema) > 0;
  finish_rewind(finishing);
  for (const Value *row; (row = finish_next(finishing));) {
    if (by_input && groups.rows.count > 0 && !same_origin(row, groups.rows.items[0]))
      finish_groups(finishing, &groups);
    if (!groups_add(&groups, row, error))
      return false;
  }
  finish_groups(finishing, &groups);
  return true;
}

// Returns the number of rows.
static uint64_t copy_frames(FinishRun *run, Schema schema, RowWriter *writer) {
  const Value *origin = run->reader.rows.origin;
  uint64_t rows = 0;
  for (Frame frame; shard_reader_frame(&run->reader, &frame); note_row_moved(run)) {
    if (frame.channel != run->channel)
      continue;
    if (rows == 0)
      row_writer_schema(writer, schema);
    if (schema_origin_count(schema) > 0)
      row_writer_origin(writer, origin[0].text, origin[1].text);
    row_writer_frame(writer, (Frame){CHANNEL_ROWS, frame.rows, frame.payload});
    rows += frame.rows;
  }
  return rows;
}

bool finish_by_copying(Finishing *finishing, Error *error UNUSED) {
  FinishRun *run = run_of(finishing);
  run->rows_written = copy_frames(run, run->columns, &run->writer);
  return true;
}

static bool select_as(FinishRun *run, const char *sql, Schema schema, Error *error) {
  Finishing *finishing = &run->finishing;
  const char *directory = run->finisher->shards.directory;
  int file = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (file < 0)
    return FAIL_SYSTEM(error, "cannot make a scratch file");
  if (!file_adopt(finishing->arena, file, error))
    return false;
  SCOPED(row_writer_free) RowWriter writer = {0};
  row_writer_start(&writer, file, 0);
  finish_rewind(finishing);
  copy_frames(run, finishing->mapped_columns, &writer);
  QueryEngine *engine = query_engine_open(directory, finishing->arena, error);
  if (!engine || !row_writer_end(&writer, error) ||
      !query_table_add(engine, "mapped", (Section){file, 0, writer.flushed},
                       finishing->mapped_columns, NULL, finishing->arena, error))
    return false;
  query_on_progress(engine, step_restart_clock);
  return query_rows_open(engine, sql, schema, finishing->arena, &run->selected, error);
}

bool finish_select(Finishing *finishing, const char *sql, Error *error) {
  return select_as(run_of(finishing), sql, finishing->mapped_columns, error);
}

bool finish_by_selecting(Finishing *finishing, const char *sql, Error *error) {
  if (!select_as(run_of(finishing), sql, run_of(finishing)->columns, error))
    return false;
  for (const Value *row = NULL; (row = finish_next(finishing));)
    finish_row(finishing, row);
  return true;
}

static bool call_finish(void *context, Error *error) {
  FinishRun *run = context;
  Finishing *finishing = &run->finishing;
  run->mapped_row = ARENA_NEW(finishing->arena, Value, finishing->mapped_columns.count, error);
  bool succeeded = run->mapped_row && (run->analysis->finish ? run->analysis->finish
                                                             : finish_by_copying)(finishing, error);
  if (succeeded && run->rows_written == 0)
    row_writer_schema(&run->writer, run->columns);
  arena_free(finishing->arena);
  return succeeded && error_check(&run->selected.failure, error) &&
         shard_reader_check(&run->reader, error) &&
         finisher_end_table(run->finisher, &run->writer, &run->result->table, error);
}

bool finisher_write_result(Finisher *finisher, size_t number, Error *error) {
  const JobAnalysis *entry = &finisher->job.analyses[number];
  Result *result = &finisher->results[number];
  SCOPED(finish_run_free)
  FinishRun run = {
      .finishing = {entry->settings, analysis_mapped_columns(entry->analysis), &(Arena){0}},
      .finisher = finisher,
      .analysis = entry->analysis,
      .result = result,
      .channel = CHANNEL_ROWS + (Channel)number,
      .reader.shards = &finisher->shards,
      .columns = analysis_result_columns(entry->analysis)};
  row_writer_start(&run.writer, finisher->output, finisher->output_size);
  if (step_run(step_id(0, text_of(entry->activity)), "finishing the result", call_finish, &run,
               &result->failure)) {
    result->table.rows = run.rows_written;
    return true;
  }
  result->ending = RESULT_FINISH_FAILED;
  if (run.reader.rows.failure.code == ERROR_STORE_DAMAGED)
    return shard_reader_check(&run.reader, error);
  return !is_storage_failure(&run.writer.failure) || error_check(&run.writer.failure, error);
}
