// Reads the source of each loop in the functions whose loops have changed.
#include "analysis/gate/loop_sources.h"

void loop_sources_free(LoopSources *sources) {
  array_free(&sources->changed[SIDE_BASE]);
  array_free(&sources->changed[SIDE_HEAD]);
  arena_free(&sources->arena);
}

static bool has_same_loops(const Builds *builds, Side side, const Function *function) {
  const Function *partner = builds_partner(builds, side, function);
  if (!partner || partner->loop_count != function->loop_count)
    return false;
  for (size_t i = 0; i < function->loop_count; i++) {
    const SourceLoop *own = builds_loop(builds, side, function->first_loop + i);
    const SourceLoop *other = builds_loop(builds, !side, partner->first_loop + i);
    if (own->vectorized != other->vectorized || own->scalar != other->scalar)
      return false;
  }
  return true;
}

// Reading the sources may mean unpacking an upload again, so it is done only if a loss is possible.
static bool list_changed(LoopSources *sources, Error *error) {
  bool may_lose[SIDE_COUNT] = {0};
  for (Side side = 0; side < SIDE_COUNT; side++) {
    const Build *build = &sources->builds->of[side];
    if (!(sources->texts[side] = ARENA_NEW(&sources->arena, LoopText, build->loops.count, error)))
      return false;
    for (const Function *each = build->functions.items;
         each < build->functions.items + build->functions.count; each++) {
      if (each->loop_count == 0 || has_same_loops(sources->builds, side, each))
        continue;
      may_lose[side] |= side == SIDE_BASE ? each->vectorized : each->scalar;
      for (size_t i = 0; i < each->loop_count; i++)
        if (!ARRAY_PUSH(&sources->changed[side], each->first_loop + i, error))
          return false;
    }
  }
  if (!may_lose[SIDE_BASE] || !may_lose[SIDE_HEAD])
    sources->changed[SIDE_BASE].count = sources->changed[SIDE_HEAD].count = 0;
  return true;
}

// The source files that one side's changed loops are in.
typedef struct {
  Interner keys;
  ARRAY(SourceFile) files;
  Numbers of_loops; // For each changed loop of each witness in turn.
} Wanted;

static void wanted_free(Wanted *wanted) {
  interner_free(&wanted->keys);
  array_free(&wanted->files);
  array_free(&wanted->of_loops);
}

static bool want_files(const LoopSources *sources, Side side, Wanted *wanted, Error *error) {
  SCOPED(buffer_free) Buffer key = {0};
  const Build *build = &sources->builds->of[side];
  for (size_t i = 0, number = 0; i < sources->changed[side].count; i++) {
    const SourceLoop *loop = &build->loops.items[sources->changed[side].items[i]];
    SourceFile file = {build->modules.items[build->functions.items[loop->function].module].name,
                       loop->own_file, TEXT("")};
    key.size = 0;
    buffer_append(&key, file.module);
    buffer_append(&key, file.path);
    if (!buffer_check(&key, error) ||
        !interner_add(&wanted->keys, buffer_text(&key), &number, error) ||
        (number == wanted->files.count && !ARRAY_PUSH(&wanted->files, file, error)) ||
        !ARRAY_PUSH(&wanted->of_loops, number, error))
      return false;
  }
  return true;
}

static bool read_loops(LoopSources *sources, Side side, const SourceLines *lines,
                       const size_t *files, const Interner *base_lines, Error *error) {
  for (size_t i = 0, unused = 0; i < sources->changed[side].count; i++) {
    size_t loop = sources->changed[side].items[i];
    LoopText *text = &sources->texts[side][loop];
    if (!loop_text_read(lines[files[i]], builds_loop(sources->builds, side, loop)->own_line,
                        &sources->arena, text, error))
      return false;
    text->is_in_base = interner_find(base_lines, KEY_OF(text->opening), &unused);
  }
  return true;
}

static bool note_lines(SourceLines lines, Interner *hashes, Error *error) {
  for (size_t i = 0, unused = 0; i < lines.count; i++) {
    uint64_t hash = source_lines_hash(lines, i);
    if (!interner_add(hashes, KEY_OF(hash), &unused, error))
      return false;
  }
  return true;
}

static bool read_side(LoopSources *const both[2], BuildResults results, Side side,
                      Interner *base_lines, Error *failure, Error *error) {
  SCOPED(wanted_free) Wanted wanted = {0};
  SCOPED(arena_free) Arena arena = {0};
  if (!want_files(both[0], side, &wanted, error) || !want_files(both[1], side, &wanted, error))
    return false;
  if (wanted.files.count == 0 || !results.read_sources(results.inputs, wanted.files.items,
                                                       wanted.files.count, &arena, failure))
    return true;
  SourceLines *lines = ARENA_NEW(&arena, SourceLines, wanted.files.count, error);
  for (size_t i = 0; lines && i < wanted.files.count; i++)
    if (!source_lines_index(wanted.files.items[i].text, &arena, &lines[i], error) ||
        (side == SIDE_BASE && !note_lines(lines[i], base_lines, error)))
      return false;
  return lines && read_loops(both[0], side, lines, wanted.of_loops.items, base_lines, error) &&
         read_loops(both[1], side, lines, wanted.of_loops.items + both[0]->changed[side].count,
                    base_lines, error);
}

bool loop_sources_read(LoopSources *const both[2], const BuildResults sides[SIDE_COUNT],
                       Error *failure, Error *error) {
  SCOPED(interner_free) Interner base_lines = {0};
  return list_changed(both[0], error) && list_changed(both[1], error) &&
         read_side(both, sides[SIDE_BASE], SIDE_BASE, &base_lines, failure, error) &&
         read_side(both, sides[SIDE_HEAD], SIDE_HEAD, &base_lines, failure, error);
}
