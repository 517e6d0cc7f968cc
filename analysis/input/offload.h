// Lists the device code that CUDA, HIP and OpenMP pack into containers. Each image is listed as a
// file of its own, named CONTAINER/ARCHITECTURE.
#pragma once

#include "analysis/input/walk.h"

// Whether any analysis of the job could read a device image.
bool offload_is_wanted(const Walk *walk);
// Any row of bundles, compressed bundles and offload binaries, as a file or a section holds them.
MUST_CHECK bool list_offload(Walk *walk, const Place *place, const Source *source, Error *error);
// One image. `target` is a bundle's id, an architecture or a triple.
MUST_CHECK bool list_offload_image(Walk *walk, const Place *place, Text target, const Source *image,
                                   Error *error);
// The containers that a module for the host keeps in a global, as with -flto or -emit-llvm.
MUST_CHECK bool list_embedded_offload(Walk *walk, const Place *place, const Source *bitcode,
                                      Error *error);
