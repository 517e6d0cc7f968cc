// The demangle task: copies a table, with readable names in its symbol columns.
#include "analysis/base/file.h"
#include "analysis/base/interner.h"
#include "analysis/read/demangle.h"
#include "analysis/table/row_file.h"
#include "analysis/worker/fields.h"
#include "analysis/worker/step.h"
#include "analysis/worker/tasks.h"

#include <fcntl.h>

// Names repeat, and demangling is slow, so about this many bytes of them are remembered.
#define MEMO_BYTES (64 * MIB)

typedef struct {
  Interner symbols;
  ARRAY(Text) names;
  Arena arena;
  size_t bytes;
} Memo;

typedef struct {
  Schema schema;
  Value *row;
  RowReader reader;
  RowWriter writer;
  Memo memo;
  Buffer name;
} Demangler;

static void memo_free(Memo *memo) {
  interner_free(&memo->symbols);
  array_free(&memo->names);
  arena_free(&memo->arena);
  memo->bytes = 0;
}

static void demangler_free(Demangler *demangler) {
  row_reader_free(&demangler->reader);
  row_writer_free(&demangler->writer);
  memo_free(&demangler->memo);
  buffer_free(&demangler->name);
}

static bool demangle_cell(Demangler *demangler, Text *cell, Error *error) {
  Memo *memo = &demangler->memo;
  size_t number = 0;
  if (!interner_add(&memo->symbols, *cell, &number, error))
    return false;
  if (number == memo->names.count) {
    demangler->name.size = 0;
    demangle_append(&demangler->name, *cell);
    Text name = buffer_text(&demangler->name);
    if (!buffer_check(&demangler->name, error) || !arena_keep(&memo->arena, &name, error) ||
        !ARRAY_PUSH(&memo->names, name, error))
      return false;
    memo->bytes += cell->size + name.size + 4 * sizeof(Text);
  }
  *cell = memo->names.items[number];
  return true;
}

static bool copy_rows(void *context, Error *error) {
  Demangler *demangler = context;
  Schema schema = demangler->schema;
  Value *row = demangler->row;
  while (row_reader_row(&demangler->reader, CHANNEL_ROWS, schema, row)) {
    for (size_t i = 0; i < schema.count; i++)
      if (schema.columns[i].type == TYPE_SYMBOL && !row[i].is_null &&
          !demangle_cell(demangler, &row[i].text, error))
        return false;
    row_writer_row(&demangler->writer, CHANNEL_ROWS, schema, row);
    if (demangler->memo.bytes > MEMO_BYTES)
      memo_free(&demangler->memo);
    step_restart_clock();
  }
  return row_reader_check(&demangler->reader, error) && row_writer_end(&demangler->writer, error);
}

json_t *demangle_task(const json_t *task, Arena *arena, Error *error) {
  SCOPED(demangler_free) Demangler demangler = {0};
  Section table;
  if (!field_open_section(task, "table", arena, &table, error))
    return NULL;
  row_reader_start(&demangler.reader, table);
  SCOPED(file_close) int output = field_open_output(task, O_TRUNC, arena, error);
  if (output < 0 || !row_reader_schema(&demangler.reader, arena, &demangler.schema, error) ||
      !(demangler.row = ARENA_NEW(arena, Value, demangler.schema.count, error)))
    return NULL;
  row_writer_start(&demangler.writer, output, 0);
  row_writer_schema(&demangler.writer, demangler.schema);
  if (!step_run(step_id(0, TEXT("demangle")), "demangling names", copy_rows, &demangler, error))
    return NULL;
  return json_build(error, "{s:I}", "size", (json_int_t)demangler.writer.flushed);
}
