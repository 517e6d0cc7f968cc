#include "analysis/names/demangle.h"

#include <ctype.h>

#define HAVE_DECL_BASENAME 1 // Or libiberty.h declares its own.
#include <libiberty/demangle.h>
#include <setjmp.h>

// The demanglers recurse and keep their state on the stack, in proportion to the symbol. And a
// symbol of a few hundred bytes can stand for a name of terabytes.
enum { LONGEST_SYMBOL = 16 * 1024, LONGEST_NAME = 256 * 1024 };

typedef int Demangler(const char *symbol, int options, demangle_callbackref print, void *context);

typedef struct {
  Buffer *out;
  size_t start;
  jmp_buf too_long;
} Printer;

static void print(const char *text, size_t size, void *context) {
  Printer *printer = context;
  if (printer->out->failed || printer->out->size - printer->start + size > LONGEST_NAME)
    longjmp(printer->too_long, 1); // NOLINT(cert-err52-cpp): nothing else stops the demangler.
  buffer_append(printer->out, (Text){text, size});
}

static bool run(Demangler *demangler, const char *symbol, int options, Buffer *out) {
  Printer printer = {.out = out, .start = out->size};
  // NOLINTNEXTLINE(cert-err52-cpp)
  if (setjmp(printer.too_long) == 0) {
    if (demangler(symbol, options | DMGL_NO_RECURSE_LIMIT, print, &printer))
      return true;
  }
  out->size = printer.start;
  return false;
}

// Mach-O adds an underscore, and \1 tells LLVM not to.
static Text without_prefix(Text symbol) {
  text_consume(&symbol, TEXT("\1"));
  bool doubled = text_starts_with(symbol, TEXT("__Z")) || text_starts_with(symbol, TEXT("__R"));
  return text_from(symbol, doubled);
}

// The size of a legacy Rust symbol, "_ZN...17h<16 hex digits>E", without any suffix; or 0.
static size_t legacy_rust_size(Text symbol) {
  enum { HASH_SIZE = sizeof "17h0123456789abcdefE" - 1 };
  if (!text_starts_with(symbol, TEXT("_ZN")))
    return 0;
  for (size_t end = HASH_SIZE; end <= symbol.size; end++) {
    const char *hash = symbol.data + end - HASH_SIZE;
    if ((end == symbol.size || symbol.data[end] == '.') && symbol.data[end - 1] == 'E' &&
        memcmp(hash, "17h", 3) == 0 && strspn(hash + 3, "0123456789abcdef") == 16)
      return end;
  }
  return 0;
}

bool is_rust_symbol(Text symbol) {
  symbol = without_prefix(symbol);
  return legacy_rust_size(symbol) > 0 || text_starts_with(symbol, TEXT("_RN")) ||
         text_starts_with(symbol, TEXT("_RI"));
}

static bool append_readable(Buffer *out, Text symbol, int options, Text *suffix) {
  symbol = without_prefix(symbol);
  if (!text_starts_with(symbol, TEXT("_Z")) && !text_starts_with(symbol, TEXT("_R")))
    return false;
  // Only legacy Rust has dots of its own.
  const char *dot = memchr(symbol.data, '.', symbol.size);
  size_t size = legacy_rust_size(symbol);
  if (size == 0)
    size = dot ? (size_t)(dot - symbol.data) : symbol.size;
  if (size > LONGEST_SYMBOL || memchr(symbol.data, '\0', size))
    return false;
  char terminated[LONGEST_SYMBOL + 1];
  *(char *)mempcpy(terminated, symbol.data, size) = '\0';
  *suffix = text_from(symbol, size);
  return run(is_rust_symbol(symbol) ? rust_demangle_callback : cplus_demangle_v3_callback,
             terminated, options, out);
}

void demangle_append(Buffer *out, Text symbol) {
  Text suffix;
  if (!append_readable(out, symbol, DMGL_PARAMS | DMGL_ANSI, &suffix)) {
    buffer_append(out, symbol);
  } else if (suffix.size > 0) {
    buffer_append(out, TEXT(" ("));
    buffer_append(out, suffix);
    buffer_append_byte(out, ')');
  }
}

void demangle_append_path(Buffer *out, Text symbol) {
  Text suffix;
  if (!append_readable(out, symbol, DMGL_ANSI, &suffix))
    buffer_append(out, symbol);
}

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

void last_name_append(Buffer *out, Text symbol) {
  SCOPED(buffer_free) Buffer generic = {0};
  generic_name_append(&generic, symbol);
  Text name = buffer_text(&generic);
  for (size_t i = name.size; i-- > 1;)
    if (name.data[i] == ':' && name.data[i - 1] == ':') {
      name = text_from(name, i + 1);
      break;
    }
  append_cxx(out, name);
  out->failed |= generic.failed;
}
