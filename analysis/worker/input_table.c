#include "analysis/worker/input_table.h"

#include "analysis/table/encoding.h"

enum { FILE_KIND = ORIGIN_COLUMN_COUNT, FILE_BYTES, FILE_OUTCOME, FILE_REASON, FILE_WIDTH };

// Each row has a name of its own, so names cost less in the rows than as origins.
static const Column columns[FILE_WIDTH] = {
    COLUMN("project", TEXT, KEY, "The project; empty for an upload"),
    COLUMN("module", TEXT, KEY, "The file's path in the project or upload"),
    COLUMN("kind", TEXT, KEY, "What its content is; null if it failed before that was known"),
    COLUMN("bytes", INTEGER, SUM, "Its size, unpacked"),
    COLUMN("outcome", TEXT, KEY, "succeeded, failed or skipped"),
    COLUMN("reason", TEXT, KEY, "Why it was skipped, or its first error; otherwise null"),
};
static const Schema schema = SCHEMA_OF(columns);

#define SKIPPED "skipped"

static void write_skipped(RowWriter *writer, const SkippedFile *file) {
  Value row[FILE_WIDTH] = {value_string(file->project),
                           value_string(file->module),
                           value_string(content_name(file->content)),
                           value_integer((int64_t)file->size),
                           value_string(SKIPPED),
                           value_string(file->reason)};
  row_writer_row(writer, CHANNEL_ROWS, schema, row);
}

// Returns the index past the input's last piece.
static size_t write_input(RowWriter *writer, const Listing *listing, size_t index) {
  const Unit *first = &listing->units.items[index];
  uint64_t size = 0;
  do
    size += listing->units.items[index].end - listing->units.items[index].begin;
  while (++index < listing->units.count && listing->units.items[index].continues);
  Value row[FILE_WIDTH] = {value_string(first->project),
                           value_string(first->module),
                           first->failure ? value_null()
                                          : value_string(content_name(kind_content(first->kind))),
                           value_integer((int64_t)size),
                           value_string("succeeded"),
                           value_null()};
  row_writer_row(writer, CHANNEL_ROWS, schema, row);
  return index;
}

static bool comes_first(const SkippedFile *file, const Unit *unit) {
  int order = strcmp(file->project, unit->project);
  return (order ? order : strcmp(file->module, unit->module)) < 0;
}

void input_table_plan(RowWriter *writer, const Listing *listing) {
  for (size_t unit = 0, file = 0; unit < listing->units.count || file < listing->skipped.count;) {
    if (unit == listing->units.count ||
        (file < listing->skipped.count &&
         comes_first(&listing->skipped.items[file], &listing->units.items[unit])))
      write_skipped(writer, &listing->skipped.items[file++]);
    else
      unit = write_input(writer, listing, unit);
  }
}

// Reads what came of the units. It stays one ahead, since only the next one tells whether an input
// has more pieces.
typedef struct {
  ShardReader reader;
  bool continues;
  Buffer ahead;  // The first error of the unit that was read last, or nothing.
  Buffer reason; // The first error of the current input.
} Fates;

static void fates_free(Fates *fates) {
  shard_reader_free(&fates->reader);
  buffer_free(&fates->ahead);
  buffer_free(&fates->reason);
}

// A unit's errors come before its outcome, which has a frame of its own. The tally has checked
// both.
static void read_unit(Fates *fates) {
  fates->continues = false;
  fates->ahead.size = 0;
  Value fault[FAULT_WIDTH];
  Value outcome[OUTCOME_WIDTH];
  for (Frame frame; shard_reader_frame(&fates->reader, &frame);) {
    if (frame.channel == CHANNEL_ERRORS && fates->ahead.size == 0 &&
        row_decode(&frame.payload, schema_without_origin(fault_schema), fault + FAULT_FUNCTION))
      buffer_append(&fates->ahead, fault[FAULT_MESSAGE].text);
    if (frame.channel == CHANNEL_OUTCOMES && row_decode(&frame.payload, outcome_schema, outcome)) {
      fates->continues = outcome[OUTCOME_CONTINUES].integer != 0;
      if (!statuses_count(outcome[OUTCOME_STATUSES].text, false).failed)
        fates->ahead.size = 0;
      else if (fates->ahead.size == 0)
        buffer_append(&fates->ahead, TEXT("see the job's errors"));
      return;
    }
  }
}

static void settle_input(Fates *fates, Value *row) {
  fates->reason.size = 0;
  do {
    if (fates->reason.size == 0)
      buffer_append(&fates->reason, buffer_text(&fates->ahead));
    read_unit(fates);
  } while (fates->continues);
  if (fates->reason.size == 0)
    return;
  row[FILE_OUTCOME] = value_string("failed");
  row[FILE_REASON] = value_text(buffer_text(&fates->reason));
}

bool input_table_finish(RowWriter *writer, Section planned, const Shards *shards, uint64_t *rows,
                        Error *error) {
  SCOPED(fates_free) Fates fates = {.reader.shards = shards};
  SCOPED(row_reader_free) RowReader reader = {0};
  row_reader_start(&reader, planned);
  row_writer_schema(writer, schema);
  if (shards)
    read_unit(&fates);
  for (Value row[FILE_WIDTH]; row_reader_row(&reader, CHANNEL_ROWS, schema, row); ++*rows) {
    if (shards && !text_is(row[FILE_OUTCOME].text, SKIPPED))
      settle_input(&fates, row);
    row_writer_row(writer, CHANNEL_ROWS, schema, row);
  }
  return row_reader_check(&reader, error) && shard_reader_check(&fates.reader, error) &&
         buffer_check(&fates.ahead, error) && buffer_check(&fates.reason, error);
}
