#include "daemon/http/header_value.h"

#include <stdlib.h>

bool header_word_is(Text text, const char *word) {
  return text_equal_in_any_case(text_trim(text), text_of(word));
}

// Browsers leave backslashes in file names as they are, so only these two count as escapes.
static bool is_escape(Text text, size_t at) {
  return text.data[at] == '\\' && at + 1 < text.size &&
         (text.data[at + 1] == '"' || text.data[at + 1] == '\\');
}

// Takes the piece up to the next semicolon that is outside quotes.
static Text take_piece(Text *rest) {
  size_t end = 0;
  for (bool quoted = false; end < rest->size && (quoted || rest->data[end] != ';'); end++) {
    if (quoted && is_escape(*rest, end))
      end++;
    else if (rest->data[end] == '"')
      quoted = !quoted;
  }
  Text piece = text_slice(*rest, 0, end);
  *rest = text_from(*rest, end + 1);
  return text_trim(piece);
}

Text header_main_word(Text header) {
  return take_piece(&header);
}

static bool unquote(Text written, Arena *arena, Text *value, Error *error) {
  char *copy = arena_string(arena, written, error);
  if (!copy)
    return false;
  size_t size = written.size;
  if (text_consume(&written, TEXT("\""))) {
    size = 0;
    for (size_t at = 0; at < written.size && written.data[at] != '"'; at++) {
      at += is_escape(written, at);
      copy[size++] = written.data[at];
    }
    copy[size] = '\0';
  }
  *value = (Text){copy, size};
  return true;
}

bool header_parameter(Text header, const char *name, Arena *arena, Text *value, Error *error) {
  *value = (Text){0};
  (void)take_piece(&header);
  while (header.size) {
    Text piece = take_piece(&header);
    Text key;
    if (text_next(&piece, '=', &key) && header_word_is(key, name))
      return unquote(text_trim(piece), arena, value, error);
  }
  return true;
}

// It is -1 for a range that does not cover the name.
static int exactness_of(Text range, Text name) {
  if (text_is(range, "*") || text_is(range, "*/*"))
    return 0;
  if (text_ends_with(range, TEXT("/*")) && range.size <= name.size &&
      text_equal_in_any_case(text_slice(range, 0, range.size - 1),
                             text_slice(name, 0, range.size - 1)))
    return 1;
  return text_equal_in_any_case(range, name) ? 2 : -1;
}

HeaderQuality header_quality(const char *list, const char *name) {
  HeaderQuality best = {.exactness = -1};
  Text rest = text_of(list ? list : "");
  Text entry;
  for (size_t position = 0; text_next(&rest, ',', &entry); position++) {
    int exactness = exactness_of(take_piece(&entry), text_of(name));
    if (exactness <= best.exactness)
      continue;
    best = (HeaderQuality){1, exactness, position};
    while (entry.size) {
      Text parameter = take_piece(&entry);
      if (text_consume(&parameter, TEXT("q=")) || text_consume(&parameter, TEXT("Q=")))
        best.quality = strtod(parameter.data, NULL); // The list's NUL ends it at the latest.
    }
  }
  return best;
}
