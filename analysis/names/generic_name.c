// The template or generic that a function is an instance of.
#include "analysis/names/demangle.h"

#include <ctype.h>

// What follows the bracket that closes the one which `text` starts with.
static Text after_brackets(Text text, char close) {
  size_t depth = 0;
  size_t parentheses = 0; // Within them, as in "<(1)>(2)>", an angle bracket is an operator.
  for (size_t i = 0; i < text.size; i++) {
    char c = text.data[i];
    bool is_arrow = i > 0 && text.data[i - 1] == '-' && c == '>';
    Text next = text_from(text, i + 1);
    bool is_less = c == '<' && i > 0 &&
                   (text_starts_with(next, TEXT(" ")) || text_starts_with(next, TEXT("= ")) ||
                    text_starts_with(next, TEXT("< ")));
    if (close == '>' && (c == '(' || c == ')'))
      parentheses += c == '(' ? 1 : -(size_t)(parentheses > 0);
    else if (parentheses == 0 && c == text.data[0] && !is_less)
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
  // LLVM puts no space between "operator<" and its type arguments.
  if (text_starts_with(rest, TEXT("operator<<")) && rest.size > strlen("operator<<") &&
      !strchr("<=([ ", rest.data[strlen("operator<<")]))
    return strlen("operator<");
  for (size_t i = 0; i < COUNT_OF(literals); i++)
    if (text_starts_with(rest, text_of(literals[i])))
      return strlen(literals[i]);
  return 0;
}

// Rows of stored results are compared with new ones by this name, so LLVM's "'lambda0'" is written
// "{lambda#2}" as in those.
static bool append_unnamed(Buffer *out, Text *rest) {
  Text name = *rest;
  bool is_lambda = text_consume(&name, TEXT("'lambda"));
  Text digits = TEXT("");
  uint64_t number = 0;
  if ((!is_lambda && !text_consume(&name, TEXT("'unnamed"))) || !text_next(&name, '\'', &digits))
    return false;
  buffer_append(out, is_lambda ? TEXT("{lambda#") : TEXT("{unnamed type#"));
  buffer_append_unsigned(out, text_to_unsigned(digits, &number) ? number + 2 : 1);
  buffer_append_byte(out, '}');
  *rest = name;
  return true;
}

static void append_cxx(Buffer *out, Text name) {
  for (Text rest = name; rest.size > 0;) {
    if (append_unnamed(out, &rest))
      continue;
    size_t size = literal_size(rest, text_slice(name, 0, name.size - rest.size));
    if (size == 0 && text_starts_with(rest, TEXT(" <"))) {
      rest = text_from(rest, 1);
    } else if (size == 0 && rest.data[0] == '<' && !text_starts_with(rest, TEXT("<lambda_"))) {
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

// A template that is only a function has its name twice, as in "vec.twice!(int).twice".
static void append_d(Buffer *out, Text name) {
  size_t part = out->size; // Where the last part of the name starts.
  for (Text rest = name; rest.size > 0;) {
    bool is_instance = text_starts_with(rest, TEXT("!("));
    if (!is_instance && rest.data[0] != '(') {
      buffer_append_byte(out, rest.data[0]);
      part = rest.data[0] == '.' ? out->size : part;
      rest = text_from(rest, 1);
      continue;
    }
    rest = after_brackets(text_from(rest, is_instance), ')');
    Text after = rest;
    if (is_instance && text_consume(&after, TEXT(".")) &&
        text_consume(&after, text_from(buffer_text(out), part)) &&
        (after.size == 0 || !is_word_byte(after.data[0])))
      rest = after;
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
  else if (is_d_symbol(symbol))
    append_d(out, buffer_text(&path));
  else
    append_cxx(out, buffer_text(&path));
}

void last_name_append(Buffer *out, Text symbol) {
  SCOPED(buffer_free) Buffer generic = {0};
  generic_name_append(&generic, symbol);
  Text name = buffer_text(&generic);
  for (size_t i = name.size; i-- > 1;)
    if (is_d_symbol(symbol) ? name.data[i] == '.'
                            : name.data[i] == ':' && name.data[i - 1] == ':') {
      name = text_from(name, i + 1);
      break;
    }
  append_cxx(out, name);
  out->failed |= generic.failed;
}
