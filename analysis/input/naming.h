// Gives each input a name of its own, and puts the units in order.
#pragma once

#include "analysis/input/listing.h"

// The second and later inputs with one name become NAME#2, NAME#3…, in the order they were found.
MUST_CHECK bool name_and_sort_units(Listing *listing, Error *error);
