#include "analysis/input/language.h"

#include "analysis/read/bitstream.h"

static Language language_named(Text name) {
  if (text_is(name, "c") || text_is(name, "cpp-output") || text_is(name, "c-header"))
    return LANGUAGE_C;
  if (text_starts_with(name, TEXT("c++")))
    return LANGUAGE_CPP;
  // These say nothing of the source: -fembed-bitcode compiles in two steps, the second from IR.
  return text_is(name, "ir") || text_is(name, "none") ? LANGUAGE_UNKNOWN : LANGUAGE_OTHER;
}

static Language language_of_file_name(Text name) {
  static const char *const cpp[] = {".cpp", ".cc",  ".cxx", ".c++", ".cp",
                                    ".C",   ".CPP", ".ii",  ".cppm"};
  if (text_ends_with(name, TEXT(".c")) || text_ends_with(name, TEXT(".i")))
    return LANGUAGE_C;
  for (size_t i = 0; i < COUNT_OF(cpp); i++)
    if (text_ends_with(name, text_of(cpp[i])))
      return LANGUAGE_CPP;
  return LANGUAGE_OTHER;
}

Language language_of_command(Text arguments) {
  Language language = LANGUAGE_UNKNOWN;
  for (Text argument; text_next(&arguments, '\0', &argument);)
    if (text_consume(&argument, TEXT("-x")) &&
        (argument.size || text_next(&arguments, '\0', &argument)))
      language = language_named(text_trim(argument));
  return language;
}

static Language language_of_text(Text text) {
  text = text_without_bom(text);
  for (Text line, name; text_next(&text, '\n', &line);)
    if (text_starts_with(text_trim(line), TEXT("source_filename")) &&
        text_next(&line, '"', &name) && text_next(&line, '"', &name))
      return language_of_file_name(name);
  return LANGUAGE_OTHER;
}

Language language_of_module(const Input *module) {
  if (module->kind == KIND_TEXT_IR)
    return language_of_text(module->stream);
  SCOPED(arena_free) Arena scratch = {0};
  ModuleIdentity identity;
  Error damage;
  return bitstream_identify(module->stream, module->begin, module->end, &scratch, &identity,
                            &damage)
             ? language_of_file_name(identity.source_filename)
             : LANGUAGE_UNKNOWN;
}
