// Result columns that are named by the remarks.
#pragma once

#include "analysis/stats/finishing.h"

typedef struct {
  Schema fixed;
  size_t position;       // How many of the fixed columns come before the named ones.
  const Interner *names; // Each gives an integer column that sums.
  const char *help;
} NamedColumns;

// Makes these the result's columns, and returns them; they may be changed until the first row.
// A name that a fixed column has gets underscores after it, since JSON would lose one of the two.
MUST_CHECK Column *finish_named_columns(Finishing *finishing, NamedColumns named, Error *error);
