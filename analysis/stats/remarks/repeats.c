#include "analysis/stats/remarks/repeats.h"

#include "analysis/table/encoding.h"

void repeats_free(Repeats *repeats) {
  buffer_free(&repeats->origin);
  buffer_free(&repeats->key);
  interner_free(&repeats->keys);
  array_free(&repeats->counts);
}

static Text encode_pair(Buffer *buffer, const Value pair[2]) {
  buffer->size = 0;
  value_encode(buffer, TYPE_TEXT, &pair[0]);
  value_encode(buffer, TYPE_TEXT, &pair[1]);
  return buffer_text(buffer);
}

bool repeats_enter(Repeats *repeats, const Value *row) {
  if (text_equal(encode_pair(&repeats->key, row), buffer_text(&repeats->origin)))
    return false;
  encode_pair(&repeats->origin, row);
  interner_free(&repeats->keys);
  repeats->counts.count = 0;
  return true;
}

bool repeats_count(Repeats *repeats, const Value pair[2], Value *earlier, Error *error) {
  Text key = encode_pair(&repeats->key, pair);
  size_t number = 0;
  if (!buffer_check(&repeats->origin, error) || !buffer_check(&repeats->key, error) ||
      !interner_add(&repeats->keys, key, &number, error) ||
      (number == repeats->counts.count && !ARRAY_PUSH(&repeats->counts, 0, error)))
    return false;
  *earlier = value_integer(repeats->counts.items[number]++);
  return true;
}
