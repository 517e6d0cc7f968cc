#include "analysis/stats/machine/shared.h"

#include <inttypes.h>

static void *open_object(Mapping *mapping, UNUSED const char *variant, Arena *arena, Error *error) {
  return (void *)object_open(mapping->input->stream, arena, error);
}

const ObjectFile *shared_object(Mapping *mapping, Error *error) {
  static const Shared shared = {"reading the object", open_object};
  return map_shared(mapping, &shared, "", error);
}

static void *summarize(Mapping *mapping, const char *variant, Arena *arena, Error *error) {
  const ObjectFile *file = shared_object(mapping, error);
  return file ? object_summarize(file, *variant != '\0', arena, error) : NULL;
}

const ObjectSummary *shared_summary(Mapping *mapping, bool with_sites, Error *error) {
  static const Shared shared = {"disassembling the object", summarize};
  return map_shared(mapping, &shared, with_sites ? "sites" : "", error);
}

void warn_of_unread_code(Mapping *mapping, const ObjectSummary *summary) {
  // Aligning a function takes fewer bytes than this. Start-up code has a few more with no symbol.
  // AMD's GPUs align kernels widely, and pad their code for the prefetcher.
  const ObjectFile *file = summary->file;
  uint64_t most_padding = file->is_amd_gpu ? 256 : 64;
  uint64_t most_stray_bytes = file->is_amd_gpu ? 2048 : 512;
  uint64_t claimed = 0;
  for (size_t i = 0; i < file->function_count; i++)
    claimed += file->functions[i].size;
  if (claimed + file->function_count * most_padding + (claimed ? most_stray_bytes : 0) <
      file->code_bytes)
    map_warning(
        mapping,
        "%" PRIu64 " of its %" PRIu64
        " bytes of code are in no function that it lists, and are not counted; was it stripped?",
        file->code_bytes - claimed, file->code_bytes);
  if (summary->unknown_bytes)
    map_warning(mapping,
                "%" PRIu64 " bytes within its functions are no instruction that LLVM knows",
                summary->unknown_bytes);
}
