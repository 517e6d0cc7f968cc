#include "analysis/read/promise.h"

static const Promise promises[] = {
    {".bc", "bitcode", KIND_BIT(KIND_BITCODE), false},
    {".opt.yaml .opt.ld.yaml", "remarks", KIND_BIT(KIND_YAML_REMARKS), false},
    {".opt.bitstream .opt.ld.bitstream", "remarks", KIND_BIT(KIND_BITSTREAM_REMARKS), false},
    {".ll", "textual IR", KIND_BIT(KIND_TEXT_IR), true},
    {".prof", "a profile", KIND_BIT(KIND_PROFILE), true},
    {".o .obj", "an object", IN_OBJECTS, true},
    {".a .lib .rlib", "a library", IN_OBJECTS, true},
    {".parquet", "Parquet", READS_IR, true},
    {".tar .tgz .txz .tzst .zip", "an archive", ANY_KIND, true},
};

// Without the ending of a compressor, and without the ".thin.3.yaml" of a ThinLTO backend's
// remarks.
static Text plain_name(Text name) {
  static const char *const compressors[] = {".gz", ".zst", ".xz", ".bz2"};
  for (size_t i = 0; i < COUNT_OF(compressors); i++)
    if (text_ends_with(name, text_of(compressors[i])))
      name.size -= strlen(compressors[i]);
  Text thin = text_from_part(name, TEXT(".thin."));
  bool is_remarks = text_ends_with(name, TEXT(".yaml")) || text_ends_with(name, TEXT(".bitstream"));
  return is_remarks ? text_slice(name, 0, name.size - thin.size) : name;
}

const Promise *promise_of(Text path, InputKinds wanted) {
  Text name = plain_name(text_basename(path));
  for (size_t i = 0; i < COUNT_OF(promises); i++) {
    Text rest = text_of(promises[i].endings);
    for (Text ending; (wanted & promises[i].kinds) && text_next(&rest, ' ', &ending);)
      if (text_ends_with(name, ending))
        return &promises[i];
  }
  return NULL;
}
