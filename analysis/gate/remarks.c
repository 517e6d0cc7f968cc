// Loads what a build's remarks say.
#include "analysis/gate/builds.h"

const char *const remark_table_types[REMARK_TABLE_COUNT] = {"remark_passes", "function_size",
                                                            "inlining", "loops"};

static const char *const optimizer_passes[] = {
    "gvn",         "licm",     "loop-delete",    "loop-idiom", "loop-unroll", "loop-vectorize",
    "instcombine", "regalloc", "slp-vectorizer", "TTI",        NULL};

#define NONE SIZE_MAX

// The ways in which a loop or a call finds its function, from the surest down.
typedef enum { BY_FILE, BY_MODULE, BY_SYMBOL, WAY_COUNT } Way;

typedef struct {
  Builds *builds;
  Side side;
  Build *build;
  const Table *table;
  Interner keys;
  ARRAY(size_t) found; // The function for each of `keys`, or NONE for a symbol that several have.
  Buffer key;
  Identity last; // The previous row's, since a function's rows come together.
  size_t last_module;
  size_t last_function;
} Loader;

static void loader_free(Loader *loader) {
  interner_free(&loader->keys);
  array_free(&loader->found);
  buffer_free(&loader->key);
}

// Sets `last_module`.
static bool enter_module(Loader *loader, Identity identity, Error *error) {
  if (loader->last_module != NONE && text_equal(identity.project, loader->last.project) &&
      text_equal(identity.module, loader->last.module))
    return true;
  loader->last = identity;
  loader->last_function = NONE;
  return builds_add_module(loader->builds, loader->side, identity, &loader->last_module, error);
}

static Text make_key(Loader *loader, Way way, Identity identity) {
  Buffer *key = &loader->key;
  key->size = 0;
  key_append_number(key, way);
  key_append_number(key, way == BY_SYMBOL ? 0 : loader->last_module);
  key_append_number(key, identity.function.size);
  buffer_append(key, identity.function);
  if (way == BY_FILE)
    buffer_append(key, identity.file);
  return buffer_text(key);
}

static bool add_function(Loader *loader, Identity identity, uint64_t content, size_t *number,
                         Error *error) {
  size_t known = loader->build->functions.count;
  if (!builds_add_function(loader->builds, loader->side, loader->last_module, identity, content,
                           number, error))
    return false;
  if (*number < known)
    return true;
  for (Way way = 0; way < WAY_COUNT; way++) {
    size_t key = 0;
    if (!interner_add(&loader->keys, make_key(loader, way, identity), &key, error) ||
        (key == loader->found.count && !ARRAY_PUSH(&loader->found, *number, error)))
      return false;
    if (way == BY_SYMBOL && loader->found.items[key] != *number)
      loader->found.items[key] = NONE;
  }
  return buffer_check(&loader->key, error);
}

static size_t look_up(Loader *loader, Way way, Identity identity) {
  size_t key = 0;
  return interner_find(&loader->keys, make_key(loader, way, identity), &key)
             ? loader->found.items[key]
             : NONE;
}

// rustc and LTO tell of a function's optimization and of its machine code in different files.
static size_t look_up_elsewhere(Loader *loader, Identity identity, bool defines) {
  const Build *build = loader->build;
  if (build->modules.items[loader->last_module].evidence & HAS_MACHINE_CODE)
    return NONE;
  size_t number = look_up(loader, BY_SYMBOL, identity);
  if (number == NONE)
    return NONE;
  Text file = build->functions.items[number].location.file;
  return defines && file.size && !text_equal(file, identity.file) ? NONE : number;
}

// Sets `last_function`. `defines` says that the identity's file is the function's own.
static bool enter_function(Loader *loader, Identity identity, bool defines, Error *error) {
  if (!enter_module(loader, identity, error))
    return false;
  if (loader->last_function != NONE && text_equal(identity.function, loader->last.function) &&
      text_equal(identity.file, loader->last.file))
    return true;
  loader->last = identity;
  size_t *number = &loader->last_function;
  if ((*number = look_up(loader, BY_FILE, identity)) != NONE ||
      (*number = look_up(loader, BY_MODULE, identity)) != NONE ||
      (*number = look_up_elsewhere(loader, identity, defines)) != NONE)
    return true;
  identity.file = defines ? identity.file : TEXT("");
  return add_function(loader, identity, 0, number, error);
}

static void note(Loader *loader, Function *function, unsigned evidence) {
  if (function)
    function->evidence |= evidence;
  loader->build->modules.items[loader->last_module].evidence |= evidence;
  loader->build->evidence |= evidence;
}

static bool read_pass(Loader *loader, const Value *row, Error *error) {
  if (!enter_module(loader, table_identity(loader->table, row), error))
    return false;
  if (text_is_among(table_text(loader->table, row, "pass"), optimizer_passes))
    note(loader, NULL, HAS_OPTIMIZER);
  return true;
}

static void read_figure(Loader *loader, Function *function, Value cell, Evidence kind,
                        int64_t *figure) {
  if (cell.is_null)
    return;
  note(loader, function, kind);
  // Of repeats that nothing tells apart, the largest stands.
  if (cell.integer > *figure)
    *figure = cell.integer;
}

static bool read_size(Loader *loader, const Value *row, Error *error) {
  const Table *table = loader->table;
  Identity identity = table_identity(table, row);
  uint64_t content = ((uint64_t)table_integer(table, row, "stack_bytes") << 32) +
                     (uint64_t)table_integer(table, row, "instructions");
  size_t number = 0;
  if (!enter_module(loader, identity, error) ||
      !add_function(loader, identity, content, &number, error))
    return false;
  Function *function = &loader->build->functions.items[number];
  function->location.line = table_line(table, row);
  read_figure(loader, function, table_cell(table, row, "stack_bytes"), HAS_FRAME, &function->frame);
  read_figure(loader, function, table_cell(table, row, "instructions"), HAS_INSTRUCTIONS,
              &function->instructions);
  return true;
}

static Location location_in(const Function *function, const Table *table, const Value *row) {
  return (Location){function->location.symbol, table_text(table, row, "file"),
                    table_line(table, row), function->location.file, function->location.origin};
}

static bool read_call(Loader *loader, const Value *row, Error *error) {
  const Table *table = loader->table;
  Identity identity = table_identity(table, row);
  identity.file = table_text(table, row, "function_file");
  if (!enter_function(loader, identity, identity.file.size > 0, error))
    return false;
  Function *function = &loader->build->functions.items[loader->last_function];
  CallSite call = {location_in(function, table, row), loader->last_function,
                   table_text(table, row, "callee"), table_integer(table, row, "inlined"),
                   .reason = table_text(table, row, "reason")};
  call.kept = call.inlined == 0;
  note(loader, function, HAS_CALLS);
  function->inlined += call.inlined;
  return ARRAY_PUSH(&loader->build->calls, call, error);
}

static bool read_loop(Loader *loader, const Value *row, Error *error) {
  const Table *table = loader->table;
  if (table_integer(table, row, "copies") == 0) // It was gone before the vectorizer ran.
    return true;
  if (!enter_function(loader, table_identity(table, row), false, error))
    return false;
  Function *function = &loader->build->functions.items[loader->last_function];
  SourceLoop loop = {.location = location_in(function, table, row),
                     .column = (uint64_t)table_integer(table, row, "column"),
                     .function = loader->last_function,
                     .vectorized = table_integer(table, row, "vectorized_copies"),
                     .own_file = table_text(table, row, "user_file"),
                     .own_line = (uint64_t)table_integer(table, row, "user_line"),
                     .reasons = table_text(table, row, "reasons"),
                     .has_refused_pragma = table_integer(table, row, "pragma_refused"),
                     .has_slp = text_is(table_text(table, row, "how"), "slp")};
  loop.scalar = table_integer(table, row, "copies") - loop.vectorized;
  note(loader, function, HAS_LOOPS);
  return builds_add_loop(loader->builds, loader->side, loop, error);
}

bool remarks_load(BuildResults results, Builds *builds, Side side, Error *error) {
  static bool (*const readers[REMARK_TABLE_COUNT])(Loader *, const Value *, Error *) = {
      read_pass, read_size, read_call, read_loop};
  SCOPED(loader_free) Loader loader = {.builds = builds, .side = side, .build = &builds->of[side]};
  for (size_t i = 0; i < REMARK_TABLE_COUNT; i++) {
    Table *table = &loader.build->tables[i];
    if (!table_load(results, remark_table_types[i], table, &builds->failure))
      return error_check(&builds->failure, error);
    loader.table = table;
    loader.last_module = loader.last_function = NONE;
    for (size_t row = 0; row < table->rows.count; row++)
      if (!readers[i](&loader, table->rows.items[row], error))
        return false;
  }
  return error_check(&builds->failure, error);
}
