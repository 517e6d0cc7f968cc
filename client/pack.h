// Writes a build's files as a .tar.zst.
#pragma once

#include "client/build_files.h"

// The same files give the same bytes. It is an error if there are none.
MUST_CHECK bool pack_write(const BuildFiles *build, int file, Error *error);
