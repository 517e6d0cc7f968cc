// An optimization remark, whatever format it was read from, and where readers send it.
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/text.h"
#include "analysis/read/input.h"

// The numbers are those of the bitstream format.
typedef enum {
  REMARK_UNKNOWN,
  REMARK_PASSED,
  REMARK_MISSED,
  REMARK_ANALYSIS,
  REMARK_ANALYSIS_FP_COMMUTE,
  REMARK_ANALYSIS_ALIASING,
  REMARK_FAILURE,
  REMARK_TYPE_COUNT
} RemarkType;

typedef struct {
  bool present; // The other members mean nothing without it.
  Text file;
  uint64_t line;
  uint64_t column;
} RemarkLocation;

typedef struct {
  Text key;
  Text value;
  RemarkLocation location;
} RemarkArgument;

// All of its text is decoded: no quote or escape is left in it.
typedef struct {
  RemarkType type;
  Text pass;
  Text name;
  Text function;
  RemarkLocation location;
  bool has_hotness;
  uint64_t hotness;
  const RemarkArgument *arguments;
  size_t argument_count;
} Remark;

// The remark and its text last only for the call. Failing stops the reading.
typedef bool RemarkVisitor(void *context, const Remark *remark, Error *error);

typedef struct {
  RemarkVisitor *on_remark;
  // Something that could not be read, and was skipped.
  void (*on_damage)(void *context, const Error *damage);
  void (*on_warning)(void *context, const char *warning);
  void *context;
  bool ignores_arguments; // A reader may then leave them out, once it has checked them.
} RemarkSink;

// The type of a YAML tag without its "!", such as "AnalysisAliasing"; else REMARK_UNKNOWN.
RemarkType remark_type_tagged(Text tag);
// The reverse, for any type but REMARK_UNKNOWN.
const char *remark_type_tag(RemarkType type);

// Reads remarks in the bitstream format, of either container version.

// Sends the unit's remarks to the sink, in order. After damage it goes on at the next block. It
// fails if the strings cannot be had, if the sink fails, or if memory runs out.
MUST_CHECK bool remark_bitstream_read(const Input *input, const RemarkSink *sink, Error *error);

// Reads remarks in YAML.

// Sends the unit's remarks to the sink, in order. After damage it goes on at the next "--- !" line.
// It fails only if the sink does, or memory runs out.
MUST_CHECK bool remark_yaml_read(const Input *input, const RemarkSink *sink, Error *error);
// The line breaks in the text, as the line numbers of errors count them.
size_t remark_yaml_count_breaks(Text text);
