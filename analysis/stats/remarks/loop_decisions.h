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
  bool has_refused_pragma;
  bool is_unrolled;
  bool is_idiom;
  bool has_slp;
} Loop;

// A line that a mapped row names.
typedef struct {
  size_t group; // A number from `groups`, which says where the line is.
  uint64_t line;
  uint64_t column;
  Text user_file; // For EVENT_OF_USE.
  uint64_t user_line;
} NotedLine;

typedef ARRAY(NotedLine) NotedLines;

typedef struct {
  Text project;
  Text name;
  bool has_machine_code;
} RemarkModule;

typedef struct {
  ARRAY(Loop) loops;                // In order of first appearance.
  ARRAY(RemarkModule) module_facts; // For each of `modules`.
  Interner groups;
  NotedLines slp_lines;
  NotedLines uses;
  NotedLine last_idiom;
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

// loop_lines.c joins what was noted by its line to the loops.
MUST_CHECK bool loops_note_line(Loops *all, const Value *event, Error *error);
// Whether the loop that `event` deletes is the one whose store has just become a call.
MUST_CHECK bool loops_follows_idiom(Loops *all, const Value *event, bool *follows, Error *error);
// Call it once, after loops_gather. It sets `has_slp`.
MUST_CHECK bool loops_join_lines(Loops *all, Error *error);
// Sets `*use` to NULL unless the loop is in a library, and the user's own line is known.
MUST_CHECK bool loops_find_use(Loops *all, const Loop *loop, const NotedLine **use, Error *error);

// loop_stages.c decides which decisions stand where the vectorizer saw a loop more than once: when
// its file was compiled, and again when the program was linked.

// For each decision, the copies that count, or NULL.
typedef struct {
  const Copies *own[DECISION_COUNT];
  const Copies *inherited[DECISION_COUNT]; // Transformed at an earlier stage.
  bool is_overridden;
} Standing;

// One for each of the loops.
MUST_CHECK Standing *loops_settle(const Loops *all, Arena *arena, Error *error);
