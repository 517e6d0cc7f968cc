// Finds the user's own line for each loop that lies in a library, such as an iterator's. A remark
// gives only the innermost line, while DWARF and bitcode tell where that was inlined.
#include "analysis/names/foreign_paths.h"
#include "analysis/stats/ir/shared.h"
#include "analysis/stats/machine/shared.h"
#include "analysis/stats/remarks/loop_events.h"

#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>

static void map_use(Mapping *mapping, Text function, RemarkLocation inner, Text file,
                    uint64_t line) {
  Value row[EVENT_SIZE] = {
      [EVENT_FUNCTION] = value_text(function), [EVENT_KIND] = value_integer(EVENT_OF_USE),
      [EVENT_WIDTH] = value_unsigned(line),    [EVENT_HOTNESS] = value_null(),
      [EVENT_NAME] = value_string(""),         [EVENT_REASON] = value_text(file)};
  location_cells(&inner, row + EVENT_FILE);
  map_row(mapping, row + ORIGIN_COLUMN_COUNT);
}

static bool has_mangled_function(const ObjectFile *file) {
  for (size_t i = 0; i < file->function_count; i++)
    if (file->functions[i].name.size > 2 && strchr("_?", file->functions[i].name.data[0]) &&
        (file->functions[i].name.data[0] == '?' || strchr("ZR", file->functions[i].name.data[1])))
      return true;
  return false;
}

static bool map_object(Mapping *mapping, Error *error) {
  if (!text_contains(mapping->input->stream, TEXT("debug_line")))
    return true;
  const ObjectFile *file = shared_object(mapping, error);
  if (!file || !has_mangled_function(file))
    return file != NULL;
  const ObjectSummary *summary = shared_summary(mapping, true, error);
  for (size_t i = 0; summary && i < file->function_count; i++) {
    const FunctionSummary *function = &summary->functions[i];
    for (size_t n = 0; n < function->site_count; n++) {
      const Site *site = &summary->sites.items[function->first_site + n];
      if (site->kind == SITE_LOOP && site->own.file != site->inner.file)
        map_use(
            mapping, function->name,
            (RemarkLocation){true, text_of(site->inner.file), site->inner.line, site->inner.column},
            text_of(site->own.file), site->own.line);
    }
  }
  return summary != NULL;
}

static RemarkLocation location_of(LLVMMetadataRef location) {
  LLVMMetadataRef file = LLVMDIScopeGetFile(LLVMDILocationGetScope(location));
  unsigned size = 0;
  const char *name = file ? LLVMDIFileGetFilename(file, &size) : "";
  return (RemarkLocation){
      true, {name, size}, LLVMDILocationGetLine(location), LLVMDILocationGetColumn(location)};
}

// A loop has the location of one of its branches, so all those are given that a library holds.
static bool map_branch(Mapping *mapping, const Pattern *foreign, Text function, LLVMValueRef branch,
                       Error *error) {
  LLVMMetadataRef inner = LLVMInstructionGetDebugLoc(branch);
  bool is_foreign = true;
  for (LLVMMetadataRef frame = inner; frame && is_foreign;
       frame = LLVMDILocationGetInlinedAt(frame)) {
    RemarkLocation own = location_of(frame);
    if (!pattern_match(foreign, own.file, &is_foreign, error))
      return false;
    if (!is_foreign && frame != inner)
      map_use(mapping, function, location_of(inner), own.file, own.line);
  }
  return true;
}

static bool map_module(Mapping *mapping, Error *error) {
  // Reading a module is slow, and the paths in its debug info can be searched without that.
  static const char *const libraries[] = {"c++/", "library/core", "MSVC", "cargo"};
  bool uses_library = false;
  for (size_t i = 0; i < COUNT_OF(libraries) && !uses_library; i++)
    uses_library = text_contains(mapping->input->stream, text_of(libraries[i]));
  if (!uses_library)
    return true;
  LLVMModuleRef module = shared_module(mapping, AS_GIVEN, error);
  const Pattern *foreign = module ? foreign_paths_compile(mapping->arena, error) : NULL;
  if (!foreign)
    return false;
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
       function = LLVMGetNextFunction(function)) {
    Text name;
    name.data = LLVMGetValueName2(function, &name.size);
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
      if (LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block)) > 1 &&
          !map_branch(mapping, foreign, name, LLVMGetBasicBlockTerminator(block), error))
        return false;
  }
  return true;
}

void loop_uses_map(Mapping *mapping) {
  Error failure;
  map_tally(mapping, CONSULTED_TALLY, 1);
  if (!(mapping->input->kind == KIND_OBJECT ? map_object : map_module)(mapping, &failure))
    map_warning(mapping, "it gives no user_line to any loop: %s", failure.message);
}
