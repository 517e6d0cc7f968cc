// What each module is, without LLVM's reader.
#include "analysis/base/digest.h"
#include "analysis/read/language.h"
#include "analysis/stats/analysis.h"

static const Column columns[] = {
    ORIGIN_COLUMNS,
    COLUMN("language", TEXT, SAME, "As the dataset states it, or else as the module shows it"),
    COLUMN("license", TEXT, SAME, "The SPDX expression that the dataset states"),
    COLUMN("package", TEXT, SAME, "The package that the dataset says it was built from"),
    COLUMN("producer", TEXT, SAME, "The identification string of the bitcode's writer"),
    COLUMN("triple", TEXT, SAME, "The target"),
    COLUMN("bytes", INTEGER, SUM, "Its size, without any wrapper"),
    COLUMN("sha256", TEXT, SAME, "Of those bytes"),
};

static bool map(Mapping *mapping, Error *error) {
  const Input *input = mapping->input;
  const Text *stated = input->provenance.facts;
  Text bytes = text_slice(input->stream, input->begin, input->end);
  ModuleIdentity identity;
  Digest digest;
  if (!module_identify(input, mapping->arena, &identity, error) ||
      (input->kind == KIND_BITCODE && input->end == input->stream.size &&
       !bitstream_check_ending(input->stream, input->begin, error)) ||
      !digest_bytes(bytes, &digest, error))
    return false;
  DigestHex hex = digest_hex(&digest);
  Text language = stated[PROVENANCE_LANGUAGE];
  map_row(mapping,
          (Value[]){value_unless_empty(language.size ? language : language_of_identity(&identity)),
                    value_unless_empty(stated[PROVENANCE_LICENSE]),
                    value_unless_empty(stated[PROVENANCE_PACKAGE]),
                    value_unless_empty(identity.producer), value_unless_empty(identity.triple),
                    value_integer((int64_t)bytes.size), value_string(hex.text)});
  return true;
}

ANALYSIS(modules) = {
    .name = "modules",
    .version = 1,
    .is_automatic = true,
    .help = "Each module's language, licence, package, producer, target, size and hash. What is "
            "not known is null. Function bodies are not read, so damage in them is not found",
    .columns = SCHEMA_OF(columns),
    .uncached = true, // What a dataset states is no part of the cache's key.
    .plan = {.reads = READS_IR, .cost = 2, .direct = true, .wants_provenance = true},
    .map = map,
};
