#include "analysis/names/stable_name.h"

#include "analysis/names/demangle.h"

static bool consists_of(Text text, const char *bytes) {
  for (size_t i = 0; i < text.size; i++)
    if (!text.data[i] || !strchr(bytes, text.data[i]))
      return false;
  return text.size > 0;
}

static bool is_number(Text word) {
  return consists_of(word, "0123456789");
}

// Legacy Rust has dots within its names, but none after the hash that ends them.
static size_t suffix_start(Text symbol) {
  size_t start = 1;
  for (size_t i = 0; i < symbol.size; i++)
    if (text_starts_with(text_from(symbol, i), TEXT("17h")) &&
        text_is(text_slice(symbol, i + 19, i + 20), "E"))
      start = i;
  while (start < symbol.size && symbol.data[start] != '.')
    start++;
  return start;
}

static void append_lasting_suffixes(Buffer *out, Text suffixes) {
  static const char *const passing[] = {"llvm", "__uniq", "lto_priv", NULL};
  bool is_tag = false; // The word after one of those.
  for (Text word; text_next(&suffixes, '.', &word);) {
    bool is_passing = text_is_among(word, passing);
    if (word.size > 0 && !is_tag && !is_passing && !is_number(word)) {
      buffer_append_byte(out, '.');
      buffer_append(out, word);
    }
    is_tag = is_passing;
  }
}

static void append_symbol(Buffer *out, Text symbol, bool with_signature) {
  Text name = text_slice(symbol, 0, suffix_start(symbol));
  if (with_signature && !is_rust_symbol(name))
    buffer_append(out, name);
  else
    demangle_append_path(out, name);
  append_lasting_suffixes(out, text_from(symbol, name.size));
}

void stable_symbol_append(Buffer *out, Text symbol) {
  append_symbol(out, symbol, true);
}

void stable_symbol_append_bare(Buffer *out, Text symbol) {
  append_symbol(out, symbol, false);
}

void stable_family_append(Buffer *out, Text symbol) {
  size_t start = out->size;
  stable_symbol_append_bare(out, symbol);
  size_t kept = start;
  for (size_t i = start; i < out->size; i++) {
    Text before = text_slice(buffer_text(out), start, kept);
    bool follows_mark = text_ends_with(before, TEXT("#")) || text_ends_with(before, TEXT("$_")) ||
                        text_ends_with(before, TEXT("'lambda")) ||
                        text_ends_with(before, TEXT("<lambda_"));
    if (!follows_mark || !is_number((Text){out->data + i, 1}))
      out->data[kept++] = out->data[i];
  }
  out->size = kept;
}

bool symbol_is_numbered(Text symbol) {
  static const char *const marks[] = {"omp_outlined", "_omp_fn", "$_",      "Ul",
                                      "closure",      "NC",      "<lambda_"};
  for (size_t i = 0; i < COUNT_OF(marks); i++)
    if (text_contains(symbol, text_of(marks[i])))
      return true;
  return false;
}

// As in "app-1f0c….app.9b2e…-cgu.3.rcgu.bc". Incremental builds name a unit by 25 base-36 digits.
static bool is_passing_word(Text before, Text word) {
  if (!text_ends_with(before, TEXT(".")) && !text_ends_with(before, TEXT("-")))
    return false;
  bool is_unit = text_ends_with(before, TEXT("-cgu.")) || text_ends_with(before, TEXT(".thin."));
  return (is_unit && is_number(word)) ||
         (word.size >= 13 && word.size <= 16 && consists_of(word, "0123456789abcdef")) ||
         (word.size == 25 && consists_of(word, "0123456789abcdefghijklmnopqrstuvwxyz"));
}

void stable_path_append(Buffer *out, Text path) {
  size_t start = 0;
  for (size_t i = 0; i <= path.size; i++) {
    if (i < path.size && !strchr("./\\-()", path.data[i]))
      continue;
    Text word = text_slice(path, start, i);
    if (!is_passing_word(text_slice(path, 0, start), word))
      buffer_append(out, word);
    Text separator = text_slice(path, i, i + 1);
    buffer_append(out, text_is(separator, "\\") ? TEXT("/") : separator);
    start = i + 1;
  }
}

void stable_prose_append(Buffer *out, Text prose) {
  size_t start = 0;
  for (size_t i = 0; i <= prose.size; i++) {
    if (i < prose.size && !strchr(" '\":;,()@", prose.data[i]))
      continue;
    Text word = text_slice(prose, start, i);
    bool is_position =
        start > 0 && prose.data[start - 1] == ':' && consists_of(word, "0123456789.");
    if (text_starts_with(word, TEXT("_")) || text_contains(word, TEXT(".llvm.")))
      stable_symbol_append(out, word);
    else if (!is_position)
      buffer_append(out, word);
    buffer_append(out, text_slice(prose, i, i + 1));
    start = i + 1;
  }
}
