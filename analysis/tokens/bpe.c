#include "analysis/tokens/bpe.h"

#include "analysis/base/buffer.h"
#include "analysis/base/interner.h"

#include <stdlib.h>

#define END_OF_WORD TEXT("</w>")
#define NONE SIZE_MAX

struct Codes {
  Interner symbols;
  Interner pairs;       // Two symbols' numbers. A pair's own number is its rank.
  ARRAY(size_t) merged; // By rank: the symbol that the pair becomes.
};

static void release_codes(void *resource) {
  Codes *codes = resource;
  interner_free(&codes->symbols);
  interner_free(&codes->pairs);
  array_free(&codes->merged);
}

static bool add_merge(Codes *codes, Text left, Text right, Error *error) {
  SCOPED(buffer_free) Buffer joined = {0};
  buffer_append(&joined, left);
  buffer_append(&joined, right);
  size_t pair[2];
  size_t merged = 0;
  size_t rank = 0;
  return buffer_check(&joined, error) && interner_add(&codes->symbols, left, &pair[0], error) &&
         interner_add(&codes->symbols, right, &pair[1], error) &&
         interner_add(&codes->symbols, buffer_text(&joined), &merged, error) &&
         interner_add(&codes->pairs, KEY_OF(pair), &rank, error) &&
         (rank < codes->merged.count || ARRAY_PUSH(&codes->merged, merged, error));
}

static bool read_line(Codes *codes, Text line, size_t number, Error *error) {
  Text fields[4];
  size_t count = 0;
  Text rest = line;
  if (text_ends_with(rest, TEXT("\r")))
    rest.size--;
  while (count < COUNT_OF(fields) && text_next(&rest, ' ', &fields[count]))
    count += fields[count].size > 0;
  uint64_t frequency = 0;
  if (count == 3 && text_to_unsigned(text_trim(fields[2]), &frequency))
    return add_merge(codes, fields[0], fields[1], error);
  return count == 0 || FAIL(error, ERROR_BAD_PARAMETER, "line %zu is not 'LEFT RIGHT COUNT': %.*s",
                            number, TEXT_ARGS(text_slice(line, 0, 60)));
}

const Codes *bpe_read(Text file, Arena *arena, Error *error) {
  Codes *codes = ARENA_NEW(arena, Codes, 1, error);
  if (!codes || !arena_adopt(arena, codes, release_codes, error))
    return NULL;
  size_t number = 0;
  for (Text rest = text_without_bom(file), line; text_next(&rest, '\n', &line);)
    if (!read_line(codes, line, ++number, error))
      return NULL;
  return codes->merged.count || FAIL(error, ERROR_BAD_PARAMETER, "the file has no merges") ? codes
                                                                                           : NULL;
}

typedef struct {
  size_t symbol; // NONE for a character that no merge has, and for a piece that was absorbed.
  size_t previous;
  size_t next;
} Piece;

typedef struct {
  size_t rank;
  size_t left;
} Candidate;

// A word is a linked list of pieces, with a heap of the pairs that may merge. That takes n log n
// time, where rescanning takes n squared on the megabyte words that string constants make.
typedef struct {
  const Codes *codes;
  ARRAY(Piece) pieces;
  ARRAY(Candidate) heap;
  ARRAY(size_t) fresh; // The pieces that the current round has made.
  Interner words;
  ARRAY(int64_t) tokens_by_word;
} Encoder;

static void encoder_free(Encoder *encoder) {
  array_free(&encoder->pieces);
  array_free(&encoder->heap);
  array_free(&encoder->fresh);
  interner_free(&encoder->words);
  array_free(&encoder->tokens_by_word);
}

static size_t rank_at(const Encoder *encoder, size_t left) {
  const Piece *pieces = encoder->pieces.items;
  if (left == NONE || pieces[left].next == NONE)
    return NONE;
  size_t pair[] = {pieces[left].symbol, pieces[pieces[left].next].symbol};
  size_t rank = 0;
  return interner_find(&encoder->codes->pairs, KEY_OF(pair), &rank) ? rank : NONE;
}

static bool comes_first(Candidate a, Candidate b) {
  return a.rank != b.rank ? a.rank < b.rank : a.left < b.left;
}

static bool offer(Encoder *encoder, size_t left, Error *error) {
  Candidate candidate = {rank_at(encoder, left), left};
  if (candidate.rank == NONE)
    return true;
  if (!ARRAY_PUSH(&encoder->heap, candidate, error))
    return false;
  Candidate *heap = encoder->heap.items;
  size_t at = encoder->heap.count - 1;
  for (; at > 0 && comes_first(candidate, heap[(at - 1) / 2]); at = (at - 1) / 2)
    heap[at] = heap[(at - 1) / 2];
  heap[at] = candidate;
  return true;
}

static Candidate take_best(Encoder *encoder) {
  Candidate *heap = encoder->heap.items;
  Candidate best = heap[0];
  size_t count = --encoder->heap.count;
  size_t at = 0;
  for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
    child += child + 1 < count && comes_first(heap[child + 1], heap[child]);
    if (!comes_first(heap[child], heap[count]))
      break;
    heap[at] = heap[child];
  }
  heap[at] = heap[count];
  return best;
}

static bool split_into_characters(Encoder *encoder, Text word, Error *error) {
  encoder->pieces.count = 0;
  for (size_t size = 0; word.size > 0; word = text_from(word, size)) {
    size = larger(text_character_size(word), 1);
    char spelling[16];
    size_t suffix = size == word.size ? END_OF_WORD.size : 0;
    memcpy(mempcpy(spelling, word.data, size), END_OF_WORD.data, suffix);
    size_t index = encoder->pieces.count;
    Piece piece = {NONE, index ? index - 1 : NONE, suffix ? NONE : index + 1};
    interner_find(&encoder->codes->symbols, (Text){spelling, size + suffix}, &piece.symbol);
    if (!ARRAY_PUSH(&encoder->pieces, piece, error))
      return false;
  }
  return true;
}

// Merges every occurrence of the best pair, left to right. The pairs that this makes wait for the
// next round, even if they rank higher.
static bool merge_round(Encoder *encoder, int64_t *tokens, Error *error) {
  Piece *pieces = encoder->pieces.items;
  size_t rank = encoder->heap.items[0].rank;
  encoder->fresh.count = 0;
  while (encoder->heap.count > 0 && encoder->heap.items[0].rank == rank) {
    size_t left = take_best(encoder).left;
    if (rank_at(encoder, left) != rank)
      continue;
    Piece *right = &pieces[pieces[left].next];
    pieces[left].symbol = encoder->codes->merged.items[rank];
    pieces[left].next = right->next;
    if (right->next != NONE)
      pieces[right->next].previous = left;
    right->symbol = NONE;
    --*tokens;
    if (!ARRAY_PUSH(&encoder->fresh, left, error))
      return false;
  }
  for (size_t i = 0; i < encoder->fresh.count; i++)
    if (!offer(encoder, pieces[encoder->fresh.items[i]].previous, error) ||
        !offer(encoder, encoder->fresh.items[i], error))
      return false;
  return true;
}

static bool encode_new_word(Encoder *encoder, Text word, Error *error) {
  if (!split_into_characters(encoder, word, error))
    return false;
  int64_t tokens = (int64_t)encoder->pieces.count;
  for (size_t i = 0; i < encoder->pieces.count; i++)
    if (!offer(encoder, i, error))
      return false;
  while (encoder->heap.count > 0)
    if (!merge_round(encoder, &tokens, error))
      return false;
  return ARRAY_PUSH(&encoder->tokens_by_word, tokens, error);
}

static bool count_word(Encoder *encoder, Text word, TokenCounts *counts, Error *error) {
  size_t number = 0;
  if (!interner_add(&encoder->words, word, &number, error) ||
      (number >= encoder->tokens_by_word.count && !encode_new_word(encoder, word, error)))
    return false;
  counts->words++;
  counts->tokens += encoder->tokens_by_word.items[number];
  return true;
}

bool bpe_count(const Codes *codes, Text text, TokenCounts *counts, Error *error) {
  SCOPED(encoder_free) Encoder encoder = {.codes = codes};
  *counts = (TokenCounts){0};
  for (Text line, word; text_next(&text, '\n', &line);)
    while (text_next(&line, ' ', &word))
      if (word.size > 0 && !count_word(&encoder, word, counts, error))
        return false;
  return true;
}
