#include "analysis/names/generic_name.h"

#include "analysis/names/demangle.h"

#include <ctype.h>

// What follows the bracket that closes the one which `text` starts with.
static Text after_brackets(Text text, char close) {
  size_t depth = 0;
  size_t parentheses = 0; // Within them, as in "<(1)>(2)>", an angle bracket is an operator.
  for (size_t i = 0; i < text.size; i++) {
    char c = text.data[i];
    bool is_arrow = i > 0 && text.data[i - 1] == '-' && c == '>';
    if (close == '>' && (c == '(' || c == ')'))
      parentheses += c == '(' ? 1 : -(size_t)(parentheses > 0);
    else if (parentheses == 0 && c == text.data[0])
      depth++;
    else if (parentheses == 0 && c == close && !is_arrow && --depth == 0)
      return text_from(text, i + 1);
  }
  return TEXT("");
}

static bool is_word_byte(char c) {
  return isalnum((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

// The size of a piece whose brackets are part of a name, or 0.
static size_t literal_size(Text rest, Text before) {
  static const char *const literals[] = {
      "(anonymous namespace)", "operator()",       "operator[]", "operator<=>",
      "operator<<=",           "operator<<",       "operator<=", "operator<",
      "operator new[]",        "operator delete[]"};
  if (before.size > 0 && is_word_byte(before.data[before.size - 1]))
    return 0;
  for (size_t i = 0; i < COUNT_OF(literals); i++)
    if (text_starts_with(rest, text_of(literals[i])))
      return strlen(literals[i]);
  return 0;
}

static void append_cxx(Buffer *out, Text name) {
  for (Text rest = name; rest.size > 0;) {
    size_t size = literal_size(rest, text_slice(name, 0, name.size - rest.size));
    if (size == 0 && text_starts_with(rest, TEXT(" <"))) {
      rest = text_from(rest, 1);
    } else if (size == 0 && rest.data[0] == '<') {
      rest = after_brackets(rest, '>');
    } else if (size == 0 && rest.data[0] == '(') {
      rest = after_brackets(rest, ')');
      text_consume(&rest, TEXT(" const"));
    } else if (text_starts_with(rest, TEXT("[abi:"))) {
      rest = after_brackets(rest, ']');
    } else {
      buffer_append(out, text_slice(rest, 0, larger(size, 1)));
      rest = text_from(rest, larger(size, 1));
    }
  }
}

// Arguments follow a name, with or without "::". Any other "<" opens "<T as Trait>" or "<impl T>".
static void append_rust(Buffer *out, Text name) {
  char previous = ' ';
  for (Text rest = name; rest.size > 0;) {
    if (text_starts_with(rest, TEXT("::<")) && !text_starts_with(rest, TEXT("::<impl "))) {
      rest = after_brackets(text_from(rest, 2), '>');
    } else if (rest.data[0] == '<' && is_word_byte(previous)) {
      rest = after_brackets(rest, '>');
    } else {
      previous = rest.data[0];
      buffer_append_byte(out, previous);
      rest = text_from(rest, 1);
    }
  }
}

void generic_name_append(Buffer *out, Text symbol) {
  SCOPED(buffer_free) Buffer path = {0};
  demangle_append_path(&path, symbol);
  out->failed |= path.failed;
  if (text_equal(buffer_text(&path), symbol))
    buffer_append(out, symbol);
  else if (is_rust_symbol(symbol))
    append_rust(out, buffer_text(&path));
  else
    append_cxx(out, buffer_text(&path));
}
