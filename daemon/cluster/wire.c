#include "daemon/cluster/wire.h"

enum { WIRE_VERSION = 1 };

// clang-format off
#define NAMED(Type, name, field) {#name, offsetof(Type, field), _Generic(((Type *)0)->field,       \
    const char *: MEMBER_STRING, uint64_t: MEMBER_NUMBER, bool: MEMBER_FLAG, json_t *: MEMBER_OBJECT)}
#define MEMBER(Type, field) NAMED(Type, field, field)
// NOLINTNEXTLINE(bugprone-macro-parentheses): offsetof takes none around a member.
#define INNER(Type, part, field) NAMED(Type, field, part.field)

const WireMember wire_versions[] = {
    MEMBER(Versions, fingerprint), MEMBER(Versions, release), MEMBER(Versions, llvm_version), {0}};
const WireMember wire_hello[] = {
    INNER(Hello, versions, fingerprint), INNER(Hello, versions, release),
    INNER(Hello, versions, llvm_version), MEMBER(Hello, runner), MEMBER(Hello, host),
    MEMBER(Hello, workers), MEMBER(Hello, busy), MEMBER(Hello, leaving), {0}};
const WireMember wire_queued_shard[] = {MEMBER(QueuedShard, shard), {0}};
const WireMember wire_claim[] = {
    MEMBER(Claim, shard), MEMBER(Claim, runner), MEMBER(Claim, slot), {0}};
const WireMember wire_receipt[] = {MEMBER(Receipt, stale), {0}};
const WireMember wire_assignment[] = {
    INNER(Assignment, receipt, stale), MEMBER(Assignment, attempt), MEMBER(Assignment, task),
    MEMBER(Assignment, packed_size), MEMBER(Assignment, time_limit),
    MEMBER(Assignment, memory_limit), {0}};
const WireMember wire_offset[] = {
    MEMBER(AttemptOffset, attempt), MEMBER(AttemptOffset, offset), {0}};
const WireMember wire_progress[] = {
    MEMBER(AttemptProgress, attempt), INNER(AttemptProgress, counts, succeeded),
    INNER(AttemptProgress, counts, failed), INNER(AttemptProgress, counts, cached),
    INNER(AttemptProgress, counts, direct), {0}};
const WireMember wire_failure[] = {
    MEMBER(AttemptFailure, attempt), MEMBER(AttemptFailure, code), MEMBER(AttemptFailure, message),
    {0}};
const WireMember wire_hand_back[] = {MEMBER(HandBack, attempt), {0}};
// clang-format on

static json_t *write_member(MemberKind kind, void *field) {
  if (kind == MEMBER_STRING)
    return json_bytes(text_of(*(const char **)field));
  if (kind == MEMBER_NUMBER)
    return json_integer((json_int_t)smaller(*(uint64_t *)field, INT64_MAX));
  return kind == MEMBER_FLAG ? json_boolean(*(bool *)field) : json_incref(*(json_t **)field);
}

bool wire_write(Wire message, Arena *arena, Text *bytes, Error *error) {
  SCOPED(json_release) json_t *document = json_build(error, "{s:i}", "version", WIRE_VERSION);
  for (const WireMember *member = message.members; member->name; member++)
    if (!json_put(document, member->name,
                  write_member(member->kind, (char *)message.value + member->offset), error))
      return false;
  const char *text = json_print(document, arena, error);
  *bytes = text_of(text ? text : "");
  return text != NULL;
}

static bool read_member(const WireMember *member, json_t *value, Arena *arena, void *field,
                        Error *error) {
  if (member->kind == MEMBER_STRING && json_is_string(value)) {
    Text bytes;
    if (!json_to_bytes(value, arena, &bytes, error))
      return false;
    *(const char **)field = bytes.data;
  } else if (member->kind == MEMBER_NUMBER && json_is_integer(value) &&
             json_integer_value(value) >= 0) {
    *(uint64_t *)field = (uint64_t)json_integer_value(value);
  } else if (member->kind == MEMBER_FLAG && json_is_boolean(value)) {
    *(bool *)field = json_is_true(value);
  } else if (member->kind == MEMBER_OBJECT && json_is_object(value)) {
    *(json_t **)field = value;
  } else {
    return FAIL(error, ERROR_BAD_JSON, "a message on NATS has no valid '%s'", member->name);
  }
  return true;
}

static void release_document(void *document) {
  json_decref(document);
}

bool wire_read(Text bytes, Arena *arena, Wire message, Error *error) {
  json_t *document = json_parse(bytes, error);
  if (!document || !arena_adopt(arena, document, release_document, error))
    return false;
  if (json_integer_value(json_object_get(document, "version")) != WIRE_VERSION)
    return FAIL(error, ERROR_UNSUPPORTED_VERSION, "a message on NATS is not of version %d",
                WIRE_VERSION);
  for (const WireMember *member = message.members; member->name; member++)
    if (!read_member(member, json_object_get(document, member->name), arena,
                     (char *)message.value + member->offset, error))
      return false;
  return true;
}
