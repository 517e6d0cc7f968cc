// The JSON messages between a coordinator and its runners, as structs. docs/cluster.md says who
// sends which. Every member must be in the message, and a string may hold any bytes.
#pragma once

#include "analysis/base/protocol.h"

// Raise this when a message changes. It goes into the fingerprint, so a runner with other messages
// is shown as not compatible and gets no shards. Hello and Versions may not change, since they are
// how that is found out.
enum { WIRE_REVISION = 2 };

// The reply to a Hello.
typedef struct {
  const char *fingerprint, *release, *llvm_version;
} Versions;

typedef struct {
  Versions versions;
  const char *runner, *host;
  uint64_t workers, busy;
  bool leaving;
} Hello;

typedef struct {
  const char *shard;
} QueuedShard;

typedef struct {
  const char *shard, *runner;
  uint64_t slot;
} Claim;

// The reply to a request about a shard. If it is stale, the runner drops the shard.
typedef struct {
  bool stale;
} Receipt;

// The reply to a Claim that is granted.
typedef struct {
  Receipt receipt;
  const char *attempt;
  json_t *task;
  uint64_t packed_size, time_limit, memory_limit;
} Assignment;

// A place in one of an attempt's files: the next byte of the packed shard, or the end of the rows.
typedef struct {
  const char *attempt;
  uint64_t offset;
} AttemptOffset;

typedef struct {
  const char *attempt;
  InputCounts counts;
} AttemptProgress;

typedef struct {
  const char *attempt, *code, *message;
} AttemptFailure;

typedef struct {
  const char *attempt;
} HandBack;

typedef enum { MEMBER_STRING, MEMBER_NUMBER, MEMBER_FLAG, MEMBER_OBJECT } MemberKind;

typedef struct {
  const char *name; // NULL ends a list.
  size_t offset;
  MemberKind kind;
} WireMember;

extern const WireMember wire_versions[], wire_hello[], wire_queued_shard[], wire_claim[],
    wire_receipt[], wire_assignment[], wire_offset[], wire_progress[], wire_failure[],
    wire_hand_back[];

// One of the structs above, with the list of its members. Make it with WIRE(&message).
typedef struct {
  void *value;
  const WireMember *members;
} Wire;

// clang-format off
#define WIRE(pointer) ((Wire){pointer, _Generic(*(pointer),                                        \
    Versions: wire_versions, Hello: wire_hello, QueuedShard: wire_queued_shard, Claim: wire_claim, \
    Receipt: wire_receipt, Assignment: wire_assignment, AttemptOffset: wire_offset,                \
    AttemptProgress: wire_progress, AttemptFailure: wire_failure, HandBack: wire_hand_back)})
// clang-format on

MUST_CHECK bool wire_write(Wire message, Arena *arena, Text *bytes, Error *error);
MUST_CHECK bool wire_read(Text bytes, Arena *arena, Wire message, Error *error);
