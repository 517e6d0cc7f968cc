#include "analysis/stats/ir/shared.h"

#include "analysis/direct/direct.h"
#include "analysis/ir/llvm_census.h"
#include "analysis/ir/module.h"
#include "analysis/ir/optimize.h"

#include <llvm-c/Core.h>

static void *read_module(Mapping *mapping, UNUSED const char *variant, Arena *arena, Error *error) {
  return module_load(mapping->input, arena, error);
}

// It reads the input again, which costs a fiftieth of optimizing it. A clone would be no cheaper,
// and would reorder the use lists, so that some results differ from opt's.
static void *optimize_module(Mapping *mapping, UNUSED const char *key, Arena *arena, Error *error) {
  LLVMModuleRef module = module_load(mapping->input, arena, error);
  LLVMTargetMachineRef machine = NULL;
  bool optimized = module && optimizer_target(module, arena, &machine, error) &&
                   optimization_run(mapping->settings, module, machine, error);
  return optimized ? module : NULL;
}

void warn_if_no_back_end(Mapping *mapping, LLVMModuleRef module) {
  if (target_lacks_back_end(module))
    map_warning(mapping,
                "LLVM has no back end for the target '%.100s', so the module is optimized with no "
                "model of its costs, as opt does it",
                LLVMGetTarget(module));
}

LLVMModuleRef shared_module(Mapping *mapping, const char *pipeline, Error *error) {
  static const Shared as_given = {"reading the module", read_module};
  static const Shared optimized = {"optimizing the module", optimize_module};
  LLVMModuleRef module = map_shared(mapping, *pipeline ? &optimized : &as_given, pipeline, error);
  if (module && *pipeline)
    warn_if_no_back_end(mapping, module);
  return module;
}

// The module comes first, so that neither step runs within the other's time limit.
static void *derive(Mapping *mapping, const Shared *shared, const char *pipeline, Error *error) {
  return shared_module(mapping, pipeline, error) ? map_shared(mapping, shared, pipeline, error)
                                                 : NULL;
}

static void *make_census(Mapping *mapping, const char *pipeline, Arena *arena, Error *error) {
  LLVMModuleRef module = shared_module(mapping, pipeline, error);
  return module ? llvm_module_census(module, arena, error) : NULL;
}

// A doubt is no failure, so it is shared as an attempt that has no census.
typedef struct {
  const ModuleCensus *census;
} DirectAttempt;

static void *read_directly(Mapping *mapping, UNUSED const char *variant, Arena *arena,
                           Error *error) {
  DirectAttempt *attempt = ARENA_NEW(arena, DirectAttempt, 1, error);
  Arena *own = attempt ? arena_new_inner(arena, error) : NULL;
  if (!own)
    return NULL;
  Error doubt;
  attempt->census = direct_module_census(mapping->input, own, &doubt);
  if (!attempt->census)
    arena_free(own);
  return attempt;
}

const ModuleCensus *shared_census(Mapping *mapping, const char *pipeline, Error *error) {
  static const Shared direct = {"reading the bitstream", read_directly};
  static const Shared walk = {"walking the module", make_census};
  if (!mapping->uses_llvm && !*pipeline && mapping->input->kind == KIND_BITCODE) {
    const DirectAttempt *attempt = map_shared(mapping, &direct, AS_GIVEN, error);
    if (!attempt)
      return NULL;
    if (attempt->census) {
      map_read_directly(mapping);
      return attempt->census;
    }
  }
  return derive(mapping, &walk, pipeline, error);
}

static void *make_hashes(Mapping *mapping, const char *pipeline, Arena *arena, Error *error) {
  LLVMModuleRef module = shared_module(mapping, pipeline, error);
  Hashes *hashes = module ? ARENA_NEW(arena, Hashes, 1, error) : NULL;
  return hashes && hashes_take(module, arena, hashes, error) ? hashes : NULL;
}

const Hashes *shared_hashes(Mapping *mapping, const char *pipeline, Error *error) {
  static const Shared hashes = {"hashing the module", make_hashes};
  return derive(mapping, &hashes, pipeline, error);
}

// Taking them changes the module, so it is read again.
static void *make_fingerprints(Mapping *mapping, UNUSED const char *variant, Arena *arena,
                               Error *error) {
  LLVMModuleRef module = module_load(mapping->input, arena, error);
  Fingerprints *taken = module ? ARENA_NEW(arena, Fingerprints, 1, error) : NULL;
  return taken && fingerprints_take(module, arena, taken, error) ? taken : NULL;
}

const Fingerprints *shared_fingerprints(Mapping *mapping, const ModuleCensus **census,
                                        Error *error) {
  static const Shared fingerprints = {"fingerprinting the module", make_fingerprints};
  *census = shared_census(mapping, AS_GIVEN, error);
  const Fingerprints *taken = *census ? map_shared(mapping, &fingerprints, AS_GIVEN, error) : NULL;
  if (!taken || taken->count == (*census)->count)
    return taken;
  FAIL(error, ERROR_ANALYSIS_FAILED, "LLVM printed the module in an unknown form");
  return NULL;
}

static void *make_text(Mapping *mapping, const char *pipeline, Arena *arena, Error *error) {
  LLVMModuleRef module = shared_module(mapping, pipeline, error);
  Text *text = module ? ARENA_NEW(arena, Text, 1, error) : NULL;
  return text && module_print(module, arena, text, error) ? text : NULL;
}

const Text *shared_text(Mapping *mapping, Error *error) {
  static const Shared text = {"printing the module", make_text};
  return derive(mapping, &text, AS_GIVEN, error);
}
