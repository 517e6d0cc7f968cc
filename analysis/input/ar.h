// Walks the members of an ar archive, in GNU's, BSD's or Microsoft's form. libarchive refuses the
// table of long names in Microsoft's, and takes an archive that is cut in a header for a whole one.
#pragma once

#include "analysis/input/source.h"

// `bytes` is shorter than `size` if the archive ends within the member.
typedef bool ArVisitor(void *context, Text name, const Source *bytes, uint64_t size, Error *error);

// The tables of symbols and names are not visited. Damage is ERROR_BAD_ARCHIVE.
MUST_CHECK bool ar_visit(const Source *archive, ArVisitor *visit, void *context, Error *error);
