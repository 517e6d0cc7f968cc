#include "analysis/worker/source_mentions.h"

#include "analysis/worker/fields.h"
#include "analysis/worker/step.h"

void named_files_free(NamedFiles *named) {
  array_free(&named->files);
  interner_free(&named->keys);
  buffer_free(&named->key);
}

static NamedFile *find_or_add(NamedFiles *named, NamedFile file, Arena *arena, Error *error) {
  Text *names[] = {&file.project, &file.module, &file.file};
  named->key.size = 0;
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    buffer_append(&named->key, KEY_OF(names[i]->size));
    buffer_append(&named->key, *names[i]);
  }
  size_t number = 0;
  if (!buffer_check(&named->key, error) ||
      !interner_add(&named->keys, buffer_text(&named->key), &number, error))
    return NULL;
  if (number < named->files.count)
    return &named->files.items[number];
  step_restart_clock();
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (!arena_keep(arena, names[i], error))
      return NULL;
  return ARRAY_PUSH(&named->files, file, error) ? &named->files.items[number] : NULL;
}

static bool read_table(Section table, bool is_loops, Arena *arena, NamedFiles *named,
                       Error *error) {
  SCOPED(row_reader_free) RowReader reader = {0};
  row_reader_start(&reader, table);
  Schema schema;
  size_t file = 0;
  size_t line = 0;
  size_t hotness = 0;
  if (!row_reader_schema(&reader, arena, &schema, error) ||
      !schema_find(schema, TEXT("file"), &file, error) ||
      !schema_find(schema, TEXT("line"), &line, error) ||
      !schema_find(schema, TEXT("hotness"), &hotness, error))
    return false;
  Value *row = ARENA_NEW(arena, Value, schema.count, error);
  if (!row)
    return false;
  while (row_reader_row(&reader, CHANNEL_ROWS, schema, row)) {
    if (row[file].is_null || row[file].text.size == 0)
      continue;
    NamedFile names = {.project = row[0].text, .module = row[1].text, .file = row[file].text};
    NamedFile *entry = find_or_add(named, names, arena, error);
    if (!entry)
      return false;
    entry->loops += is_loops;
    entry->remarks += !is_loops;
    entry->last_line = larger(entry->last_line, row[line].is_null ? 0 : row[line].natural);
    entry->has_hotness |= !row[hotness].is_null;
    entry->hotness = larger(entry->hotness, row[hotness].is_null ? 0 : row[hotness].natural);
  }
  return row_reader_check(&reader, error);
}

static bool read_if_given(const json_t *task, const char *key, Arena *arena, NamedFiles *named,
                          Error *error) {
  Section table;
  return !field_given(task, key) ||
         (field_open_section(task, key, arena, &table, error) &&
          read_table(table, strcmp(key, "loops") == 0, arena, named, error));
}

bool named_files_read(const json_t *task, Arena *arena, NamedFiles *named, Error *error) {
  return read_if_given(task, "remarks", arena, named, error) &&
         read_if_given(task, "loops", arena, named, error);
}
