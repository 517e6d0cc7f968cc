// A cursor over LLVM's bitstream container: bitcode, remark files, and clang's .pch and .dia.
//
// It is safe on any bytes. The first damage is kept as a sticky error with its byte offset, and
// from then on bitstream_next gives ENTRY_STOP:
//
//   SCOPED(bitstream_free) Bitstream cursor = {0};
//   bitstream_open(&cursor, stream, 0, stream.size);
//   for (BitstreamEntry entry; (entry = bitstream_next(&cursor)) != ENTRY_STOP;)
//     if (entry == ENTRY_BLOCK)
//       bitstream_enter_block(&cursor);
//     else if (entry == ENTRY_RECORD)
//       bitstream_skip_record(&cursor);
//   return bitstream_check(&cursor, error);
#pragma once

#include "analysis/base/interner.h"
#include "analysis/read/bitstream_bits.h"

typedef enum {
  STREAM_UNKNOWN,
  STREAM_BITCODE,
  STREAM_REMARKS,
  STREAM_CLANG_AST,
  STREAM_CLANG_DIAGNOSTICS,
} StreamType;

typedef enum {
  ENTRY_STOP,         // The end of the range, or damage.
  ENTRY_BLOCK,        // `next_block_id` begins. Enter it or skip it.
  ENTRY_BLOCK_END,    // The cursor is back in the enclosing block.
  ENTRY_ABBREVIATION, // A definition, which the cursor has taken in.
  ENTRY_RECORD,       // Read it or skip it.
} BitstreamEntry;

// The abbreviation ids that the container itself defines.
enum { ID_END_BLOCK, ID_ENTER_BLOCK, ID_DEFINE_ABBREVIATION, ID_UNABBREVIATED, ID_FIRST_DEFINED };

// The blocks that readers look for. Only BLOCK_INFO means the same in every type of stream.
enum {
  BLOCK_INFO = 0,
  BLOCK_MODULE = 8,
  BLOCK_CONSTANTS = 11,
  BLOCK_FUNCTION = 12,
  BLOCK_IDENTIFICATION = 13,
  BLOCK_STRING_TABLE = 23,
  BLOCK_REMARK_META = 8,
  BLOCK_REMARK = 9,
};

enum { BITSTREAM_MAGIC_SIZE = 4, BITSTREAM_MAX_DEPTH = 64 };

typedef struct Abbreviation Abbreviation;

typedef struct {
  uint32_t id;
  unsigned id_width;         // Of the abbreviation ids in it.
  uint64_t end;              // In bits, as its header declares.
  size_t first_abbreviation; // Where its own begin in the cursor's `abbreviations`.
} BitstreamBlock;

// The abbreviations that every block with this id starts with.
typedef struct {
  uint32_t block_id;
  ARRAY(const Abbreviation *) abbreviations;
} Inheritance;

// What the latest BLOCKINFO block says of other blocks.
typedef struct {
  ARRAY(Inheritance) inheritances;
  size_t abbreviation_count; // In all of them.
  Interner named;            // The blocks and records that have `names`.
  ARRAY(Text) names;
  Arena arena;
  bool has_subject;
  uint32_t subject; // The block that is being described.
} BlockInfo;

// Callers may read the first group of members, and write none.
typedef struct {
  Bits bits; // `bits.position` counts from the stream's first bit.
  StreamType type;
  unsigned depth;           // 0 at the top level.
  BitstreamBlock block;     // The one that the cursor is in, if `depth` is not 0.
  uint64_t entry_start;     // The first bit of the latest entry.
  uint32_t abbreviation_id; // Of the latest entry.
  uint32_t next_block_id;
  BlockInfo info;

  BitstreamBlock enclosing[BITSTREAM_MAX_DEPTH];
  ARRAY(const Abbreviation *) abbreviations; // Of all the open blocks, outermost first.
  Interner definitions;                      // Each distinct abbreviation is compiled once.
  ARRAY(const Abbreviation *) compiled;
  size_t compiled_fields;
  ARRAY(uint64_t) operands;
  Arena arena;
  Error error;
} Bitstream;

// Valid until the cursor moves again; the blob lies in the stream.
typedef struct {
  uint32_t code;
  const uint64_t *operands;
  size_t count;
  Text blob; // Its data is NULL if the record has none.
  bool has_array;
  size_t array_start; // Among the operands.
} BitstreamRecord;

// By the magic number.
StreamType bitstream_type(Text stream);

// Starts a zeroed cursor on the top-level blocks from byte `begin` up to `end` of a stream that
// starts with its magic number. Zero bytes after the last block are padding.
void bitstream_open(Bitstream *cursor, Text stream, size_t begin, size_t end);
// Before bitstream_open: takes the first BLOCKINFO at the top level of another stream, unless that
// is empty. It is damage if there is none.
void bitstream_borrow_block_info(Bitstream *cursor, Text other);
void bitstream_free(Bitstream *cursor);
MUST_CHECK bool bitstream_check(const Bitstream *cursor, Error *error);
// Stops the cursor with ERROR_BAD_BITSTREAM at the latest entry, unless it has failed already.
void bitstream_fail(Bitstream *cursor, const char *format, ...) PRINTF_LIKE(2);
// Forgets any damage, and goes on at the top level at that byte, with the same BLOCKINFO.
void bitstream_resume(Bitstream *cursor, size_t offset);

BitstreamEntry bitstream_next(Bitstream *cursor);

// After ENTRY_BLOCK. Skipping takes constant time, but for BLOCKINFO, which still takes effect.
void bitstream_enter_block(Bitstream *cursor);
void bitstream_skip_block(Bitstream *cursor);

// After ENTRY_RECORD. Skipping gives the record's code. On damage the record is empty, with code 0.
uint32_t bitstream_skip_record(Bitstream *cursor);
BitstreamRecord bitstream_read_record(Bitstream *cursor);

typedef struct {
  uint64_t count;
  uint64_t bits;
  uint64_t abbreviated;
} RecordCounts;

static inline void record_counts_add(RecordCounts *counts, uint64_t bits, size_t abbreviation_id) {
  counts->count++;
  counts->bits += bits;
  counts->abbreviated += abbreviation_id != ID_UNABBREVIATED;
}

// Between entries. Skips and counts the sound records that come next, for as long as their codes
// are below `code_count`. It leaves anything else, and any damage, to bitstream_next.
void bitstream_count_records(Bitstream *cursor, RecordCounts *by_code, size_t code_count);

// The operands from `first` on as bytes, in the arena and with a NUL after them.
MUST_CHECK bool bitstream_record_text(const BitstreamRecord *record, size_t first, Arena *arena,
                                      Text *text, Error *error);

// What a module says of itself. A text that it lacks is empty; each has a NUL after it.
typedef struct {
  Text producer; // The identification string, such as "LLVM22.1.0". LLVM 3.8 introduced it.
  uint64_t epoch;
  uint64_t version; // Of the module's encoding.
  Text triple;
  Text source_filename;
} ModuleIdentity;

// Reads the first module from byte `begin` up to `end` of a bitcode stream, and stops before its
// function bodies. On failure `identity` holds what came before the damage.
MUST_CHECK bool bitstream_identify(Text stream, size_t begin, size_t end, Arena *arena,
                                   ModuleIdentity *identity, Error *error);

// Fails if the stream was cut between two top-level blocks, which only their meaning can show.
// `begin` is where its last unit starts.
MUST_CHECK bool bitstream_check_ending(Text stream, size_t begin, Error *error);
