#include "analysis/read/language.h"

static const struct {
  const char *language;
  const char *names;   // Its other spellings.
  const char *endings; // Of its source files.
} languages[] = {
    {"c", "cpp-output c-header", ".c .i"},
    {"cpp", "c++ c++-header c++-cpp-output c++-module", ".cpp .cc .cxx .c++ .cp .C .CPP .ii .cppm"},
    {"objc", "objective-c", ".m"},
    {"objcpp", "objective-c++", ".mm"},
    {"opencl", "cl", ".cl"},
    {"cuda", "", ".cu"},
    {"hip", "", ".hip"},
    {"rust", "", ".rs"},
    {"swift", "", ".swift <swift-imported-modules>"},
    {"julia", "", ".jl"},
    {"zig", "", ".zig"},
    {"d", "", ".d"},
    {"fortran", "", ".f .f90 .F .F90 FIRModule"},
};

static bool any_word(const char *words, Text text, bool (*holds)(Text text, Text word)) {
  Text rest = text_of(words);
  for (Text word; text_next(&rest, ' ', &word);)
    if (holds(text, word))
      return true;
  return false;
}

Text language_named(Text name) {
  for (size_t i = 0; i < COUNT_OF(languages); i++)
    if (text_equal_in_any_case(name, text_of(languages[i].language)) ||
        any_word(languages[i].names, name, text_equal_in_any_case))
      return text_of(languages[i].language);
  return name;
}

// As module_statistics.py guesses: the driver adds several include paths for C++.
static Text guess_from_paths(Text arguments) {
  Text later = text_from(text_from_part(arguments, TEXT("c++")), strlen("c++"));
  return text_contains(later, TEXT("c++")) ? TEXT("cpp") : TEXT("c");
}

Text language_of_command(Text arguments) {
  Text named = TEXT("");
  Text rest = arguments;
  for (Text argument; text_next(&rest, '\0', &argument);)
    if (text_consume(&argument, TEXT("-x")) && (argument.size || text_next(&rest, '\0', &argument)))
      named = text_trim(argument);
  // These say nothing of the source: -fembed-bitcode compiles in two steps, the second from IR.
  if (text_is(named, "ir") || text_is(named, "none") || text_trim(arguments).size == 0)
    return TEXT("");
  return named.size ? language_named(named) : guess_from_paths(arguments);
}

Text language_of_identity(const ModuleIdentity *identity) {
  // A rustc that uses the system's LLVM shows only in the names of its codegen units.
  if (text_contains(identity->producer, TEXT("-rust-")) ||
      text_contains(text_basename(identity->source_filename), TEXT("-cgu.")))
    return TEXT("rust");
  if (text_ends_with(identity->producer, TEXT("jl")))
    return TEXT("julia");
  for (size_t i = 0; i < COUNT_OF(languages); i++)
    if (any_word(languages[i].endings, identity->source_filename, text_ends_with))
      return text_of(languages[i].language);
  return TEXT("");
}

static Text quoted_after(Text text, Text start) {
  for (Text line, quoted; text_next(&text, '\n', &line);)
    if (text_starts_with(text_trim(line), start) && text_next(&line, '"', &quoted) &&
        text_next(&line, '"', &quoted))
      return quoted;
  return TEXT("");
}

bool module_identify(const Input *module, Arena *arena, ModuleIdentity *identity, Error *error) {
  if (module->kind != KIND_TEXT_IR)
    return bitstream_identify(module->stream, module->begin, module->end, arena, identity, error);
  Text text = text_without_bom(module->stream);
  *identity = (ModuleIdentity){.producer = TEXT(""),
                               .triple = quoted_after(text, TEXT("target triple")),
                               .source_filename = quoted_after(text, TEXT("source_filename"))};
  return true;
}
