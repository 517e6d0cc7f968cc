// Gathers the vectorizer's decisions by loop, and gives each the reasons that came before it.
#pragma once

#include "analysis/base/interner.h"
#include "analysis/stats/finishing.h"
#include "analysis/stats/remarks/loop_events.h"

enum { REASON_PLACES = 4 };

// One message about one loop, however many copies and instructions it was given for.
typedef struct {
  Text name;
  Text message;
  Text places[REASON_PLACES]; // "a.c:4:38". The loop's own place is left out.
  size_t place_count;
  bool has_more_places;
} Reason;

// The copies of a loop that got the same decision. The figures are the greatest among them.
typedef struct {
  int64_t count;
  int64_t width;
  int64_t interleave;
  ARRAY(Reason) reasons;
} Copies;

// A source loop in one function of one module.
typedef struct {
  Value name[EVENT_KIND];
  size_t module; // Its number in `modules`.
  Value hotness;
  Copies copies[DECISION_COUNT];
} Loop;

typedef struct {
  ARRAY(Loop) loops;            // In order of first appearance.
  ARRAY(bool) has_machine_code; // For each module.
  Interner modules;
  Interner names;
  Interner reasons;
  ARRAY(size_t) reason_positions; // Where each of `reasons` is in its Copies.
  Buffer key;
  Arena arena;
} Loops;

void loops_free(Loops *all);
// Reads the rows of loop_events_map. An input's pieces come in order, so a cut does no harm.
MUST_CHECK bool loops_gather(Finishing *finishing, Loops *all, Error *error);

// Decides which decisions stand where the vectorizer saw a loop more than once: when its file was
// compiled, and again when the program was linked.

// For each decision, the copies that count, or NULL.
typedef struct {
  const Copies *own[DECISION_COUNT];
  const Copies *inherited[DECISION_COUNT]; // Transformed at an earlier stage.
} Standing;

// One for each of the loops. A loop with no copies has been overridden.
MUST_CHECK Standing *loops_settle(const Loops *all, Arena *arena, Error *error);
