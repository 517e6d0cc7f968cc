#include "analysis/names/demangle.h"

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
