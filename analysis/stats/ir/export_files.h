// Packs exported modules into a tar in the dataset's layout, or into Parquet as ComPile has it.
#pragma once

#include "analysis/stats/finishing.h"

// A module to pack. These are also the Parquet file's columns.
enum {
  EXPORT_PROJECT,
  EXPORT_MODULE,
  EXPORT_FUNCTION,
  EXPORT_LANGUAGE,
  EXPORT_LICENSE,
  EXPORT_PACKAGE,
  EXPORT_CONTENT,
  EXPORT_WIDTH
};

typedef struct Packer Packer;

// It lives in the finish step's arena.
MUST_CHECK Packer *packer_new(Finishing *finishing, bool as_parquet, bool is_text, Error *error);
MUST_CHECK bool packer_add(Packer *packer, const Value *module, Error *error);
MUST_CHECK bool packer_end(Packer *packer, Error *error);
