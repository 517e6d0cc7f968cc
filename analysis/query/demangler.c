#include "analysis/query/demangler.h"

#include "analysis/base/interner.h"

#include <ctype.h>

// Names repeat, and demangling is slow, so about this many bytes of them are remembered.
#define MEMO_BYTES (64 * MIB)

typedef struct {
  Interner symbols;
  ARRAY(Text) names;
  Arena arena;
  size_t bytes;
} Memo;

struct Demangler {
  Speller *spell;
  Memo memo;
  Buffer name;
  Buffer prose;
  Arena row_arena;
};

static void memo_free(Memo *memo) {
  interner_free(&memo->symbols);
  array_free(&memo->names);
  arena_free(&memo->arena);
  memo->bytes = 0;
}

static void release(void *resource) {
  Demangler *demangler = resource;
  memo_free(&demangler->memo);
  buffer_free(&demangler->name);
  buffer_free(&demangler->prose);
  arena_free(&demangler->row_arena);
}

Demangler *demangler_new(Speller *spell, Arena *arena, Error *error) {
  Demangler *demangler = ARENA_NEW(arena, Demangler, 1, error);
  if (demangler)
    demangler->spell = spell;
  return demangler && arena_adopt(arena, demangler, release, error) ? demangler : NULL;
}

static bool demangle_symbol(Demangler *demangler, Text *cell, Error *error) {
  Memo *memo = &demangler->memo;
  size_t number = 0;
  if (!interner_add(&memo->symbols, *cell, &number, error))
    return false;
  if (number == memo->names.count) {
    demangler->name.size = 0;
    demangler->spell(&demangler->name, *cell);
    Text name = buffer_text(&demangler->name);
    if (!buffer_check(&demangler->name, error) || !arena_keep(&memo->arena, &name, error) ||
        !ARRAY_PUSH(&memo->names, name, error))
      return false;
    memo->bytes += cell->size + name.size + 4 * sizeof(Text);
  }
  *cell = memo->names.items[number];
  return true;
}

static bool is_symbol_byte(char byte) {
  return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || byte == '.';
}

// The size of the symbol, the word or the one other byte that `text` starts with. Microsoft's
// symbols start with a question mark, and have more kinds of bytes.
static size_t word_size(Text text) {
  bool is_microsoft = text.data[0] == '?';
  size_t size = 1;
  while (size < text.size && (is_microsoft || is_symbol_byte(text.data[0])) &&
         (is_symbol_byte(text.data[size]) ||
          (is_microsoft && text.data[size] && strchr("?@<>", text.data[size]))))
    size++;
  // A full stop ends the sentence, and is no suffix.
  return size - ((text.data[0] == '_' || is_microsoft) && text.data[size - 1] == '.');
}

static bool demangle_prose(Demangler *demangler, Text *cell, Error *error) {
  if (!text_contains(*cell, TEXT("_Z")) && !text_contains(*cell, TEXT("_R")) &&
      !text_contains(*cell, TEXT("_D")) && !text_contains(*cell, TEXT("?")))
    return true;
  demangler->prose.size = 0;
  for (Text rest = *cell; rest.size;) {
    Text word = text_slice(rest, 0, word_size(rest));
    rest = text_from(rest, word.size);
    if ((word.data[0] == '_' || word.data[0] == '?') && !demangle_symbol(demangler, &word, error))
      return false;
    buffer_append(&demangler->prose, word);
  }
  *cell = buffer_text(&demangler->prose);
  return buffer_check(&demangler->prose, error) && arena_keep(&demangler->row_arena, cell, error);
}

static bool demangle_cell(Demangler *demangler, ColumnType type, Value *cell, Error *error) {
  if (cell->is_null)
    return true;
  if (type == TYPE_PROSE)
    return demangle_prose(demangler, &cell->text, error);
  return type != TYPE_SYMBOL || demangle_symbol(demangler, &cell->text, error);
}

bool demangle_row(Demangler *demangler, Schema schema, Value *row, Error *error) {
  arena_free(&demangler->row_arena);
  if (demangler->memo.bytes > MEMO_BYTES)
    memo_free(&demangler->memo);
  for (size_t i = 0; i < schema.count; i++)
    if (!demangle_cell(demangler, schema.columns[i].type, &row[i], error))
      return false;
  return true;
}
