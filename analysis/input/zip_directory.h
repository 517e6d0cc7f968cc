// Checks a zip's members against the record that ends it, since libarchive can leave some out.
#pragma once

#include "analysis/input/source.h"

// `found` is the number of entries that were read. A difference is ERROR_BAD_ARCHIVE.
MUST_CHECK bool zip_check_directory(const Source *zip, uint64_t found, Error *error);
