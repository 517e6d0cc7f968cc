#include "analysis/gate/witnesses.h"

#include "analysis/names/stable_name.h"

void witnesses_free(Witnesses *witnesses) {
  builds_free(&witnesses->remarks);
  builds_free(&witnesses->code);
}

// The ways in which a function finds its twin, from the surest down.
typedef enum { BY_MODULE, BY_LINK, BY_FILE, BY_SYMBOL, WAY_COUNT } Way;

// "a/k.c.o" has its remarks in "a/k.c.opt.yaml", and "a/app" in "a/app.opt.ld.yaml.thin.1.yaml" or
// "a/app-opt.ld.yaml".
static Text module_stem(Text name) {
  static const char *const endings[] = {".opt.", "-opt.ld."};
  for (size_t i = 0; i < COUNT_OF(endings); i++) {
    Text stem = text_before_part(name, text_of(endings[i]));
    if (stem.size < name.size)
      return stem;
  }
  name.size -= text_ends_with(name, TEXT(".o")) ? 2 : text_ends_with(name, TEXT(".obj")) ? 4 : 0;
  return name;
}

static bool twin_key(const Build *build, const Function *function, Way way, Buffer *key) {
  const Module *module = &build->modules.items[function->module];
  key->size = 0;
  buffer_append_byte(key, (char)way);
  if (way == BY_MODULE)
    stable_path_append(key, module_stem(module->name));
  if (way == BY_FILE)
    buffer_append(key, text_basename(function->location.file));
  buffer_append_byte(key, '\0');
  buffer_append(key, function->location.symbol);
  return way != BY_LINK || module->is_linked || text_contains(module->name, TEXT(".ld."));
}

// Gives each function of `from` its twin in `to`. Several may have the same one.
static bool find_twins(Build *from, const Build *to, Error *error) {
  SCOPED(interner_free) Interner keys = {0};
  SCOPED(array_free) ARRAY(const Function *) found = {0};
  SCOPED(buffer_free) Buffer key = {0};
  size_t number = 0;
  for (size_t i = 0; from->functions.count && i < to->functions.count; i++)
    for (Way way = 0; way < WAY_COUNT; way++) {
      const Function *function = &to->functions.items[i];
      if (!twin_key(to, function, way, &key))
        continue;
      if (!interner_add(&keys, buffer_text(&key), &number, error) ||
          (number >= found.count && !ARRAY_PUSH(&found, function, error)))
        return false;
      if (found.items[number]->is_copy || !(found.items[number]->evidence & HAS_MACHINE_CODE))
        found.items[number] = function;
    }
  for (size_t i = 0; found.count && i < from->functions.count; i++) {
    Function *function = &from->functions.items[i];
    for (Way way = 0; way < WAY_COUNT && !function->twin; way++) {
      if (!twin_key(from, function, way, &key) || !interner_find(&keys, buffer_text(&key), &number))
        continue;
      // Static functions of one name in different files are not twins.
      Text files[] = {found.items[number]->location.file, function->location.file};
      if (way != BY_SYMBOL || files[0].size == 0 || files[1].size == 0)
        function->twin = found.items[number];
    }
  }
  return buffer_check(&key, error);
}

// A remark names the line of a definition exactly, and its file as the other remarks do.
static void take_locations(Build *code) {
  for (size_t i = 0; i < code->functions.count; i++) {
    Function *function = &code->functions.items[i];
    if (function->twin && function->twin->location.line) {
      function->location.file = function->location.function_file = function->twin->location.file;
      function->location.line = function->twin->location.line;
    }
  }
}

bool witnesses_load(const BuildResults sides[SIDE_COUNT], Witnesses *witnesses, Error *error) {
  Builds *remarks = &witnesses->remarks;
  Builds *code = &witnesses->code;
  for (Side side = 0; side < SIDE_COUNT; side++)
    if (!remarks_load(sides[side], remarks, side, error) ||
        !code_load(sides[side], code, side, error))
      return false;
  if (!builds_pair(remarks, error) || !builds_pair(code, error))
    return false;
  for (Side side = 0; side < SIDE_COUNT; side++) {
    if (!find_twins(&remarks->of[side], &code->of[side], error) ||
        !find_twins(&code->of[side], &remarks->of[side], error))
      return false;
    take_locations(&code->of[side]);
  }
  return witnesses_pair_loops(witnesses, sides, error);
}

const Function *judged_partner(const Builds *builds, const Function *head, Evidence kind) {
  const Function *base = builds_partner(builds, SIDE_HEAD, head);
  return base && (base->evidence & head->evidence & kind) && !(base->is_copy && head->is_copy)
             ? base
             : NULL;
}

bool is_seen_in_code(const Witnesses *witnesses, Side side, const Function *function,
                     Evidence kind) {
  const Function *twin = function->twin;
  const Function *partner = twin ? builds_partner(&witnesses->code, side, twin) : NULL;
  return partner && (twin->evidence & partner->evidence & kind);
}

const SourceLoop *twin_loop(const Builds *twins, Side side, const Function *function,
                            const SourceLoop *loop, bool is_vectorized) {
  for (size_t i = 0; function->twin && loop->own_line && i < function->twin->loop_count; i++) {
    const SourceLoop *other = builds_loop(twins, side, function->twin->first_loop + i);
    if (other->own_line == loop->own_line && (is_vectorized ? other->vectorized : other->scalar) &&
        text_equal(text_basename(other->own_file), text_basename(loop->own_file)))
      return other;
  }
  return NULL;
}
