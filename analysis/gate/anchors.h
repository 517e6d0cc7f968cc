// Maps lines from the base to the head without the sources. The functions that both builds define
// are anchors: a line between two of them has moved no less than the one, and no more than the
// other.
#pragma once

#include "analysis/gate/builds.h"

MUST_CHECK bool anchors_find(Builds *builds, Error *error);
// False if the head's loop is too far from where the base's can have moved to.
bool anchors_allow(const Builds *builds, const SourceLoop *base, const SourceLoop *head);
