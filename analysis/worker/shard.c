#include "analysis/worker/shard.h"

#include "analysis/base/file.h"

#include <fcntl.h>
#include <sys/stat.h>

static const Column note_columns[NOTE_WIDTH] = {
    {.name = "analysis"},
    {.name = "text"},
    {.name = "count", .type = TYPE_INTEGER, .merge = MERGE_SUM}};
const Schema note_schema = SCHEMA_OF(note_columns);

void shard_reader_free(ShardReader *reader) {
  if (reader->opened)
    file_close(&reader->rows.unread.file);
  row_reader_free(&reader->rows);
  reader->opened = 0;
}

static bool open_shard(const Shards *shards, size_t index, Section *section, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *path = arena_printf(&arena, error, "%s/%s", shards->directory, shards->names[index]);
  if (!path)
    return false;
  SCOPED(file_close) int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0 || !section_of_file(file, section, error)) {
    FAIL_SYSTEM(error, "cannot read the shard %s", path);
    error->code = ERROR_STORE_DAMAGED;
    return false;
  }
  section->file = file_take(&file);
  return true;
}

static bool next_shard(ShardReader *reader) {
  Section section;
  size_t index = reader->opened;
  if (reader->rows.failure.code != ERROR_NONE || index == reader->shards->count ||
      !open_shard(reader->shards, index, &section, &reader->rows.failure))
    return false;
  shard_reader_free(reader);
  reader->opened = index + 1;
  row_reader_start(&reader->rows, section);
  return true;
}

bool shard_reader_frame(ShardReader *reader, Frame *frame) {
  while (!reader->opened || !row_reader_frame(&reader->rows, frame))
    if (!next_shard(reader))
      return false;
  return true;
}

bool shard_reader_row(ShardReader *reader, Channel channel, Schema schema, Value *row) {
  while (!reader->opened || !row_reader_row(&reader->rows, channel, schema, row))
    if (!next_shard(reader))
      return false;
  return true;
}

bool shard_reader_check(const ShardReader *reader, Error *error) {
  return row_reader_check(&reader->rows, error);
}

void origin_append(Buffer *buffer, const Value *origin) {
  buffer_append(buffer, origin[0].text);
  if (origin[0].text.size)
    buffer_append_byte(buffer, '/');
  buffer_append(buffer, origin[1].text);
}
