// Loads what a build's machine code says.
#include "analysis/gate/builds.h"

// A loop counts as a vector loop if at least one in this many of its instructions is a vector's.
enum { LEAST_VECTOR_SHARE = 3 };

static const char *const idioms[] = {"memset",       "memcpy",           "memmove",
                                     "bzero",        "memset_pattern16", "__memset_chk",
                                     "__memcpy_chk", "__memmove_chk",    NULL};

// The machine loops that close at one line of the source.
typedef struct {
  SourceLoop loop;
  bool has_vector;
  bool has_arithmetic;
  bool has_mixed;
} LoopGroup;

typedef struct {
  Builds *builds;
  Side side;
  Table table;
  size_t module;
  Function *function; // NULL while the rows are those of a function with no name.
  size_t number;
  Interner *texts;
  Interner group_keys; // These two are of the current function.
  ARRAY(LoopGroup) groups;
} Loader;

static void loader_free(Loader *loader) {
  table_free(&loader->table);
  interner_free(&loader->group_keys);
  array_free(&loader->groups);
}

// Paths and callees repeat, so each is kept once.
static bool keep(Loader *loader, Text *text, Error *error) {
  size_t number = 0;
  if (!interner_add(loader->texts, *text, &number, error))
    return false;
  *text = loader->texts->keys.items[number];
  return true;
}

static int64_t figure(const Loader *loader, const Value *row, const char *column) {
  return table_integer(&loader->table, row, column);
}

// Moves alone may be those of a structure, unless a scalar loop does the remainder.
static bool end_function(Loader *loader, Error *error) {
  for (size_t i = 0; i < loader->groups.count; i++) {
    const LoopGroup *group = &loader->groups.items[i];
    SourceLoop loop = group->loop;
    bool is_unlocated = loop.location.file.size == 0;
    loop.vectorized =
        group->has_vector && (group->has_arithmetic || loop.has_remainder || is_unlocated);
    loop.scalar = !group->has_vector && !group->has_mixed;
    if (!builds_add_loop(loader->builds, loader->side, loop, error))
      return false;
  }
  loader->groups.count = 0;
  interner_free(&loader->group_keys);
  loader->function = NULL;
  return true;
}

static bool read_module(Loader *loader, const Value *row, bool is_linked, Error *error) {
  if (!builds_add_module(loader->builds, loader->side, table_identity(&loader->table, row),
                         &loader->module, error))
    return false;
  Module *module = &loader->builds->of[loader->side].modules.items[loader->module];
  module->is_linked = is_linked;
  module->producer = table_text(&loader->table, row, "name");
  return keep(loader, &module->producer, error);
}

// A linked file may have several static functions of one name. They are told apart by their order.
static bool add_function(Loader *loader, Identity identity, uint64_t content, Error *error) {
  Build *build = &loader->builds->of[loader->side];
  size_t known = build->functions.count;
  Text file = identity.file;
  for (unsigned repeat = 2;; repeat++) {
    if (!builds_add_function(loader->builds, loader->side, loader->module, identity, 0,
                             &loader->number, error))
      return false;
    if (loader->number == known)
      break;
    const char *numbered = arena_printf(&loader->builds->arena, error, "%s#%u", file.data, repeat);
    if (!numbered)
      return false;
    identity.file = text_of(numbered);
  }
  loader->function = &build->functions.items[known];
  loader->function->location.file = loader->function->location.function_file = file;
  return identities_add(&loader->builds->identities, loader->side, identity, content,
                        &loader->number, error);
}

static bool read_function(Loader *loader, const Value *row, Error *error) {
  Identity identity = table_identity(&loader->table, row);
  if (identity.function.size == 0)
    return true;
  uint64_t content =
      (uint64_t)figure(loader, row, "shape") + (uint64_t)figure(loader, row, "stack_bytes");
  if (!keep(loader, &identity.function, error) || !keep(loader, &identity.file, error) ||
      !add_function(loader, identity, content, error))
    return false;
  Function *function = loader->function;
  function->location.line = table_line(&loader->table, row);
  function->frame = figure(loader, row, "stack_bytes");
  function->instructions = figure(loader, row, "instructions");
  function->code = (CodeFacts){.packed = figure(loader, row, "vector_instructions"),
                               .arithmetic = figure(loader, row, "vector_arithmetic"),
                               .scalar_reals = figure(loader, row, "scalar_reals"),
                               .bits = figure(loader, row, "vector_bits")};
  if (!table_cell(&loader->table, row, "instructions").is_null)
    function->evidence |= HAS_INSTRUCTIONS;
  if (!table_cell(&loader->table, row, "stack_bytes").is_null)
    function->evidence |= HAS_FRAME | HAS_LOOPS | (identity.file.size ? HAS_CALLS : 0);
  Build *build = &loader->builds->of[loader->side];
  build->modules.items[loader->module].evidence |= function->evidence;
  build->evidence |= function->evidence;
  return true;
}

static LoopGroup *find_group(Loader *loader, const Value *row, Location location, Error *error) {
  SourceLoop loop = {location, (uint64_t)figure(loader, row, "column"), loader->number,
                     .context = (uint64_t)figure(loader, row, "context")};
  uint64_t key[] = {(uintptr_t)location.file.data,
                    location.line ? location.line : ~loader->groups.count, loop.context};
  size_t number = 0;
  if (!interner_add(&loader->group_keys, KEY_OF(key), &number, error) ||
      (number == loader->groups.count &&
       !ARRAY_PUSH(&loader->groups, ((LoopGroup){.loop = loop}), error)))
    return NULL;
  return &loader->groups.items[number];
}

static bool read_loop(Loader *loader, const Value *row, Location location, Error *error) {
  LoopGroup *group = find_group(loader, row, location, error);
  if (!group)
    return false;
  SourceLoop *loop = &group->loop;
  int64_t packed = figure(loader, row, "vector_instructions");
  int64_t arithmetic = figure(loader, row, "vector_arithmetic");
  int64_t moves = figure(loader, row, "vector_moves");
  bool is_vector =
      packed && (packed + moves) * LEAST_VECTOR_SHARE >= figure(loader, row, "instructions");
  loop->column = smaller(loop->column, (uint64_t)figure(loader, row, "column"));
  loop->only_stores |= figure(loader, row, "stores") && !figure(loader, row, "calls");
  loop->has_remainder |= packed == 0;
  if (!is_vector) {
    group->has_mixed |= arithmetic > 0;
    loop->scalar_shape += (uint64_t)figure(loader, row, "shape");
    loader->function->code.straight += arithmetic;
    return true;
  }
  group->has_vector = true;
  group->has_arithmetic |= arithmetic > 0;
  loop->shape += (uint64_t)figure(loader, row, "shape");
  loop->bits = (int64_t)larger((uint64_t)loop->bits, (uint64_t)figure(loader, row, "vector_bits"));
  return true;
}

static bool read_call(Loader *loader, const Value *row, Location location, bool is_inlined,
                      Error *error) {
  int64_t count = figure(loader, row, "count");
  CallSite call = {location,
                   loader->number,
                   table_text(&loader->table, row, "name"),
                   is_inlined ? count : 0,
                   is_inlined ? 0 : count,
                   TEXT("")};
  if (!keep(loader, &call.callee, error))
    return false;
  loader->function->inlined += call.inlined;
  if (!is_inlined && text_is_among(call.callee, idioms)) {
    loader->function->code.idiom_calls += count;
    loader->function->code.idiom = call.callee;
  }
  return ARRAY_PUSH(&loader->builds->of[loader->side].calls, call, error);
}

static bool read_row(void *context, const Value *row, Error *error) {
  Loader *loader = context;
  Text kind = table_text(&loader->table, row, "kind");
  if (text_is(kind, "object") || text_is(kind, "linked"))
    return end_function(loader, error) && read_module(loader, row, text_is(kind, "linked"), error);
  if (text_is(kind, "function"))
    return end_function(loader, error) && read_function(loader, row, error);
  if (!loader->function)
    return true;
  Location location = loader->function->location;
  location.file = table_identity(&loader->table, row).file;
  location.line = table_line(&loader->table, row);
  if (!keep(loader, &location.file, error))
    return false;
  if (text_is(kind, "loop"))
    return read_loop(loader, row, location, error);
  if (!text_is(kind, "packed"))
    return read_call(loader, row, location, text_is(kind, "inlined"), error);
  loader->function->code.straight += figure(loader, row, "vector_arithmetic");
  return true;
}

// An object comes first, then a member of an archive, and last a linked file.
static unsigned rank_of(const Module *module) {
  if (module->is_linked)
    return 2;
  return text_contains(module->name, TEXT(".a/")) || text_contains(module->name, TEXT(".rlib/")) ||
         text_contains(module->name, TEXT(".lib/"));
}

// A linker rewrites some instructions, so the code is compared by what the rules look at.
static bool mark_copies(Build *build, Error *error) {
  SCOPED(interner_free) Interner seen = {0};
  for (unsigned rank = 0; rank < 3; rank++)
    for (size_t i = 0, number = 0; i < build->functions.count; i++) {
      Function *function = &build->functions.items[i];
      if (rank_of(&build->modules.items[function->module]) != rank)
        continue;
      uint64_t key[] = {(uintptr_t)function->location.symbol.data, (uint64_t)function->frame,
                        (uint64_t)function->code.packed, function->loop_count};
      size_t known = seen.keys.count;
      if (!interner_add(&seen, KEY_OF(key), &number, error))
        return false;
      function->is_copy = rank > 0 && number < known;
    }
  return true;
}

bool code_load(BuildResults results, Builds *builds, Side side, Error *error) {
  SCOPED(loader_free) Loader loader = {builds, side, .texts = &builds->texts};
  if (!table_visit(results, CODE_TABLE_TYPE, &loader.table, read_row, &loader, &builds->failure))
    return error_check(&builds->failure, error);
  return error_check(&builds->failure, error) && end_function(&loader, error) &&
         mark_copies(&builds->of[side], error);
}
