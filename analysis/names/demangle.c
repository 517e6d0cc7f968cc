#include "analysis/names/demangle.h"

#include "analysis/base/child.h"
#include "analysis/names/llvm_demangle.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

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
  bool doubled = text_starts_with(symbol, TEXT("__Z")) || text_starts_with(symbol, TEXT("__R")) ||
                 text_starts_with(symbol, TEXT("__D"));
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

bool is_d_symbol(Text symbol) {
  symbol = without_prefix(symbol);
  return text_is(symbol, "_Dmain") || (text_consume(&symbol, TEXT("_D")) && symbol.size > 0 &&
                                       isdigit((unsigned char)symbol.data[0]));
}

// Takes over `name`, which is NULL if the demangler has failed.
static bool append_made(Buffer *out, char *name) {
  bool fits = name && strlen(name) <= LONGEST_NAME;
  if (fits)
    buffer_append(out, text_of(name));
  free(name);
  return fits;
}

static char *demangle_d(const char *symbol, UNUSED bool whole) {
  return dlang_demangle(symbol, DMGL_DLANG);
}

// Neither Microsoft's demangler nor D's can be stopped. Each reference to an earlier part of the
// symbol, which one of `marks` starts, at most doubles the name. So a symbol with few is safe, and
// any other goes to a process that can be ended.
static bool append_guarded(Buffer *out, char *(*demangle)(const char *, bool), const char *symbol,
                           bool whole, const char *marks) {
  enum { SAFE_REFERENCES = 14, MOST_NANOSECONDS = 50 * 1000 * 1000 };
  size_t references = 0;
  for (const char *at = symbol; (at = strpbrk(at, marks)); at++)
    references++;
  if (references <= SAFE_REFERENCES)
    return append_made(out, demangle(symbol, whole));
  SCOPED(child_free) Child child = {0};
  SCOPED(buffer_free) Buffer name = {0};
  Error error;
  if (!child_start(&child, &error)) {
    out->failed = true;
    return false;
  }
  if (child.pid == 0) {
    append_made(&name, demangle(symbol, whole));
    child_send(&child, buffer_text(&name), NULL);
    _exit(0);
  }
  if (!child_answers_within(&child, MOST_NANOSECONDS))
    return false;
  out->failed |= !child_receive(&child, &name, &error);
  buffer_append(out, buffer_text(&name));
  return name.size > 0;
}

// Cuts "(int) const" off the end of the name that starts at `start`.
static void cut_parameters(Buffer *out, size_t start) {
  size_t depth = 0;
  for (size_t i = out->size; i-- > start;) {
    char byte = out->data[i];
    if (depth == 0 && (byte == ':' || byte == '>' || byte == '\''))
      return;
    depth += byte == ')';
    if (byte == '(' && depth > 0 && --depth == 0) {
      out->size = i;
      return;
    }
  }
}

typedef struct {
  bool whole;     // With the return type, the parameters and the suffix.
  bool is_former; // As libiberty spells C++.
} Spelling;

static bool append_scheme(Buffer *out, const char *symbol, Spelling spelling) {
  int options = spelling.whole ? DMGL_PARAMS | DMGL_ANSI : DMGL_ANSI;
  if (text_starts_with(text_of(symbol), TEXT("_R")) || is_rust_symbol(text_of(symbol)))
    return run(rust_demangle_callback, symbol, options, out);
  if (spelling.is_former)
    return run(cplus_demangle_v3_callback, symbol, options, out);
  if (symbol[0] != '?' && symbol[1] != 'D')
    return append_made(out, llvm_demangle_itanium(symbol, spelling.whole, LONGEST_NAME));
  size_t start = out->size;
  bool is_read = symbol[0] == '?' ? append_guarded(out, llvm_demangle_microsoft, symbol,
                                                   spelling.whole, "0123456789")
                                  : append_guarded(out, demangle_d, symbol, spelling.whole, "Q");
  if (is_read && !spelling.whole)
    cut_parameters(out, start);
  return is_read;
}

// Clang's blocks have two more underscores.
static bool may_be_mangled(Text symbol) {
  return text_starts_with(symbol, TEXT("_Z")) || text_starts_with(symbol, TEXT("_R")) ||
         text_starts_with(symbol, TEXT("___Z")) || text_starts_with(symbol, TEXT("?")) ||
         is_d_symbol(symbol);
}

static void append_spelled(Buffer *out, Text given, Spelling spelling) {
  Text symbol = without_prefix(given);
  // Only legacy Rust has dots of its own.
  const char *dot = may_be_mangled(symbol) ? memchr(symbol.data, '.', symbol.size) : NULL;
  size_t size = legacy_rust_size(symbol);
  if (size == 0)
    size = dot ? (size_t)(dot - symbol.data) : symbol.size;
  char terminated[LONGEST_SYMBOL + 1];
  bool is_usable =
      may_be_mangled(symbol) && size <= LONGEST_SYMBOL && !memchr(symbol.data, '\0', size);
  if (is_usable)
    *(char *)mempcpy(terminated, symbol.data, size) = '\0';
  if (!is_usable || !append_scheme(out, terminated, spelling)) {
    buffer_append(out, given);
  } else if (spelling.whole && size < symbol.size) {
    buffer_append(out, TEXT(" ("));
    buffer_append(out, text_from(symbol, size));
    buffer_append_byte(out, ')');
  }
}

void demangle_append(Buffer *out, Text symbol) {
  append_spelled(out, symbol, (Spelling){.whole = true});
}

void demangle_append_path(Buffer *out, Text symbol) {
  append_spelled(out, symbol, (Spelling){0});
}

void demangle_append_former(Buffer *out, Text symbol) {
  append_spelled(out, symbol, (Spelling){.whole = true, .is_former = true});
}

static void append_former_path(Buffer *out, Text symbol) {
  append_spelled(out, symbol, (Spelling){.is_former = true});
}

Speller *const spellers[SPELLER_COUNT] = {buffer_append, demangle_append, demangle_append_path,
                                          demangle_append_former, append_former_path};
