// The words of a loop's source, by which it is known again after an edit.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/base/array.h"

// The starts of a file's lines, and then its end.
typedef struct {
  const char **starts;
  size_t count;
} SourceLines;

MUST_CHECK bool source_lines_index(Text text, Arena *arena, SourceLines *lines, Error *error);

// A hash of the line, counted from 0, and the one after it, whatever their indentation.
uint64_t source_lines_hash(SourceLines lines, size_t index);

typedef struct {
  uint32_t *hashes; // In order.
  size_t count;
} Words;

// Comments, white space and brackets are left out.
typedef struct {
  Words header;
  Words body;
  uint64_t opening; // The source_lines_hash of its first line.
  bool is_in_base;  // For the head: the base's file has that opening somewhere.
} LoopText;

// The loop is its line and those below it that are indented further. It has no words if the file
// lacks the line.
MUST_CHECK bool loop_text_read(SourceLines lines, uint64_t line, Arena *arena, LoopText *text,
                               Error *error);
// From 0, for nothing in common, to 1.
double loop_text_likeness(const LoopText *one, const LoopText *other);
