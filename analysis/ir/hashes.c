#include "analysis/ir/hashes.h"

#include "analysis/base/buffer.h"
#include "analysis/base/interner.h"
#include "analysis/ir/llvm.h"
#include "analysis/ir/module.h"
#include "analysis/ir/optimize.h"

#include <ctype.h>
#include <llvm-c/DebugInfo.h>

static bool read_hash(Text *printed, Text *hash) {
  return text_consume(printed, TEXT(" Hash: ")) && text_next(printed, '\n', hash);
}

// Names may hold anything, line ends too, so each is expected and not searched for.
static bool read_hashes(Text printed, Hashes *hashes) {
  if (!text_consume(&printed, TEXT("Module")) || !read_hash(&printed, &hashes->module))
    return false;
  for (size_t i = 0; i < hashes->definitions.count; i++)
    if (!text_consume(&printed, TEXT("Function ")) ||
        !text_consume(&printed, name_of(hashes->definitions.items[i].function)) ||
        !read_hash(&printed, &hashes->functions[i]))
      return false;
  return printed.size == 0;
}

bool hashes_take(LLVMModuleRef module, Arena *arena, Hashes *hashes, Error *error) {
  SCOPED(buffer_free) Buffer buffer = {0};
  if (!pipeline_run(module, "print<structural-hash><detailed>", NULL, &buffer, error) ||
      !definitions_list(module, arena, &hashes->definitions, error))
    return false;
  Text printed = buffer_text(&buffer);
  hashes->functions = ARENA_NEW(arena, Text, hashes->definitions.count, error);
  return hashes->functions && arena_keep(arena, &printed, error) &&
         (read_hashes(printed, hashes) ||
          FAIL(error, ERROR_ANALYSIS_FAILED, "LLVM printed its hashes in an unknown form"));
}

// Past this depth, as within a cycle, a reference counts by its name. That can only hide a match.
enum { DEEPEST_REFERENCE = 200 };

// Something at the top level that functions refer to.
typedef struct {
  Text contents;
  enum { UNSEEN, IN_PROGRESS, DIGESTED } state;
  Digest digest;
} Entity;

typedef struct {
  Interner names;
  ARRAY(Entity) entities;
  ARRAY(Text) functions; // Each from "define" to its closing brace.
  unsigned depth;
} Printout;

static void printout_free(Printout *printout) {
  interner_free(&printout->names);
  array_free(&printout->entities);
  array_free(&printout->functions);
}

static void drop_local_names(LLVMValueRef function) {
  EACH_OF(parameter, LLVMGetFirstParam(function), LLVMGetNextParam) {
    LLVMSetValueName2(parameter, "", 0);
  }
  EACH_BLOCK(block, function) {
    LLVMSetValueName2(LLVMBasicBlockAsValue(block), "", 0);
    EACH_INSTRUCTION(instruction, block) {
      if (name_of(instruction).size > 0)
        LLVMSetValueName2(instruction, "", 0);
    }
  }
}

static bool is_name_byte(char c) {
  return isalnum((unsigned char)c) || c == '_' || c == '.' || c == '$' || c == '-';
}

static bool is_sigil(char c) {
  return c == '%' || c == '@' || c == '!' || c == '#';
}

// Takes off a word, a string, either after a sigil, or else one byte. Quotes within strings are
// \22.
static Text next_token(Text *rest) {
  size_t size = rest->size > 0 && is_sigil(rest->data[0]);
  if (text_starts_with(text_from(*rest, size), TEXT("\""))) {
    const char *close = memchr(rest->data + size + 1, '"', rest->size - size - 1);
    size = close ? (size_t)(close - rest->data) + 1 : rest->size;
  } else {
    while (size < rest->size && is_name_byte(rest->data[size]))
      size++;
  }
  Text token = text_slice(*rest, 0, larger(size, 1));
  *rest = text_from(*rest, token.size);
  return token;
}

static bool is_local_constant(Text contents) {
  Text word = next_token(&contents);
  if (!text_is(word, "private") && !text_is(word, "internal"))
    return false;
  while (word.size > 0 && !text_is(word, "constant") && !text_is(word, "global"))
    word = next_token(&contents);
  return text_is(word, "constant");
}

static bool add_entity(Printout *printout, Text line, Error *error) {
  text_consume(&line, TEXT("attributes "));
  Text name = next_token(&line);
  size_t number = 0;
  if (!text_consume(&line, TEXT(" = ")) || !is_sigil(name.data[0]) ||
      (name.data[0] == '@' && !is_local_constant(line)))
    return true;
  return interner_add(&printout->names, name, &number, error) &&
         (number < printout->entities.count ||
          ARRAY_PUSH(&printout->entities, (Entity){.contents = line}, error));
}

static bool read_printout(Printout *printout, Text text, Error *error) {
  const char *function = NULL;
  for (Text line; text_next(&text, '\n', &line);) {
    if (text_starts_with(line, TEXT("define "))) {
      function = line.data;
    } else if (function && text_is(line, "}")) {
      if (!ARRAY_PUSH(&printout->functions, ((Text){function, (size_t)(line.data - function)}),
                      error))
        return false;
      function = NULL;
    } else if (!function && line.size > 0 && !add_entity(printout, line, error)) {
      return false;
    }
  }
  return true;
}

static bool is_linkage_word(Text token) {
  static const char *const words[] = {"private",
                                      "internal",
                                      "available_externally",
                                      "linkonce",
                                      "linkonce_odr",
                                      "weak",
                                      "weak_odr",
                                      "dso_local",
                                      "hidden",
                                      "protected",
                                      "dllexport",
                                      "unnamed_addr",
                                      "local_unnamed_addr",
                                      "comdat",
                                      NULL};
  return text_is_among(token, words);
}

static bool digest_text(Printout *printout, Text text, Text own_name, Digest *digest, Error *error);

static bool append_reference(Printout *printout, Text token, Buffer *out, Error *error) {
  size_t number = 0;
  Entity *entity =
      interner_find(&printout->names, token, &number) ? &printout->entities.items[number] : NULL;
  if (entity && entity->state == UNSEEN && printout->depth < DEEPEST_REFERENCE) {
    entity->state = IN_PROGRESS;
    if (!digest_text(printout, entity->contents, token, &entity->digest, error))
      return false;
    entity->state = DIGESTED;
  }
  bool by_contents = entity && entity->state == DIGESTED;
  // %1 may be a value as well as a type with no name.
  if (!by_contents || (token.data[0] == '%' && isdigit((unsigned char)token.data[1])))
    buffer_append(out, token);
  if (by_contents)
    buffer_append(out, KEY_OF(entity->digest));
  return true;
}

static bool digest_text(Printout *printout, Text text, Text own_name, Digest *digest,
                        Error *error) {
  SCOPED(buffer_free) Buffer tokens = {0};
  bool in_first_line = true;
  printout->depth++;
  for (Text token, comment; (token = next_token(&text)).size > 0;) {
    in_first_line &= token.data[0] != '\n';
    if (token.data[0] == ' ' || (in_first_line && is_linkage_word(token))) {
      if (text_is(token, "comdat") && text_starts_with(text, TEXT("(")))
        text_next(&text, ')', &comment);
      continue;
    }
    if (token.data[0] == ';')
      text_next(&text, '\n', &comment);
    else if (text_equal(token, own_name))
      buffer_append(&tokens, TEXT("@"));
    else if (!is_sigil(token.data[0]))
      buffer_append(&tokens, token);
    else if (!append_reference(printout, token, &tokens, error))
      return false;
    buffer_append_byte(&tokens, ' ');
  }
  printout->depth--;
  return buffer_check(&tokens, error) &&
         digest_parts((Text[]){buffer_text(&tokens)}, 1, digest, error);
}

static Text function_name(Text function) {
  Text token = next_token(&function);
  while (token.size > 0 && token.data[0] != '@')
    token = next_token(&function);
  return token;
}

bool fingerprints_take(LLVMModuleRef module, Arena *arena, Fingerprints *fingerprints,
                       Error *error) {
  LLVMStripModuleDebugInfo(module);
  LLVMSetSourceFileName(module, "", 0);
  EACH_FUNCTION(function, module) {
    drop_local_names(function);
  }
  SCOPED(printout_free) Printout printout = {0};
  Text text;
  if (!module_print(module, arena, &text, error) || !read_printout(&printout, text, error) ||
      !(fingerprints->functions = ARENA_NEW(arena, Digest, printout.functions.count, error)))
    return false;
  fingerprints->count = printout.functions.count;
  for (size_t i = 0; i < printout.functions.count; i++) {
    Text function = printout.functions.items[i];
    if (!digest_text(&printout, function, function_name(function), &fingerprints->functions[i],
                     error))
      return false;
  }
  return digest_parts(&text, 1, &fingerprints->module, error);
}
