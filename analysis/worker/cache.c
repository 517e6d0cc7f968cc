#include "analysis/worker/cache.h"

#include "analysis/base/file.h"
#include "analysis/ir/module.h"
#include "analysis/stats/registry.h"
#include "config.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool digest_settings(const Analysis *analysis, const Arguments *arguments, bool verify,
                     Digest *digest, Error *error) {
  bool unverified = analysis->plan.direct && !verify;
  Text identity[] = {TEXT(PACKAGE_VERSION), text_of(linked_llvm_version()), text_of(analysis->name),
                     KEY_OF(analysis->version), KEY_OF(unverified)};
  if (!digest_parts(identity, COUNT_OF(identity), digest, error))
    return false;
  for (size_t i = 0; i < arguments->count; i++) {
    const Argument *argument = &arguments->items[i];
    Digest values;
    Text parts[] = {KEY_OF(*digest), text_of(argument->name), KEY_OF(values)};
    if (!digest_parts(argument->values, argument->count, &values, error) ||
        !digest_parts(parts, COUNT_OF(parts), digest, error))
      return false;
  }
  return true;
}

bool digest_input(const Input *input, Digest *digest, Error *error) {
  // A module may refer to the rest of its stream, but a piece of a remark file stands alone.
  Text bytes = input->kind == KIND_YAML_REMARKS
                   ? text_slice(input->stream, input->begin, input->end)
                   : input->stream;
  uint64_t place[] = {input->kind, input->begin, input->end, input->stream.size,
                      input->lines_before};
  Text parts[] = {KEY_OF(place), bytes, input->companion};
  return digest_parts(parts, COUNT_OF(parts), digest, error);
}

CacheEntry cache_entry(Cache *cache, const Digest *settings, const Digest *input) {
  Text parts[] = {KEY_OF(*settings), KEY_OF(*input)};
  Digest key;
  Error ignored;
  return cache->directory && digest_parts(parts, COUNT_OF(parts), &key, &ignored)
             ? cache_entry_named(cache, &key)
             : (CacheEntry){.cache = cache, .file = -1};
}

CacheEntry cache_entry_named(Cache *cache, const Digest *key) {
  CacheEntry entry = {.cache = cache, .file = -1};
  Error ignored;
  if (!cache->directory)
    return entry;
  DigestHex name = digest_hex(key);
  entry.folder = arena_printf(&entry.arena, &ignored, "%s/%.2s", cache->directory, name.text);
  if (entry.folder)
    entry.path = arena_printf(&entry.arena, &ignored, "%s/%s", entry.folder, name.text);
  return entry;
}

void cache_entry_free(CacheEntry *entry) {
  file_close(&entry->file);
  row_writer_free(&entry->recording);
  arena_free(&entry->arena);
}

static bool copy_frames(Section section, RowWriter *writer, Channel channel) {
  SCOPED(row_reader_free) RowReader reader = {0};
  Error damage;
  row_reader_start(&reader, section);
  for (Frame frame; row_reader_frame(&reader, &frame);) {
    if (frame.channel >= CHANNEL_ROWS)
      frame.channel = channel;
    row_writer_frame(writer, frame);
  }
  return row_reader_check(&reader, &damage);
}

static int open_entry(const CacheEntry *entry, Section *section) {
  SCOPED(file_close) int file = entry->path ? open(entry->path, O_RDONLY | O_CLOEXEC) : -1;
  Error ignored;
  return file >= 0 && section_of_file(file, section, &ignored) ? file_take(&file) : -1;
}

// The daemon evicts by an entry's time, so a use renews that. A damaged entry goes.
static bool note_use(const CacheEntry *entry, int file, bool is_whole) {
  (void)(is_whole ? futimens(file, NULL) : unlink(entry->path));
  return is_whole;
}

bool cache_replay(const CacheEntry *entry, RowWriter *writer, Channel channel) {
  Section section;
  SCOPED(file_close) int file = open_entry(entry, &section);
  if (file < 0)
    return false;
  uint64_t mark = row_writer_mark(writer);
  if (note_use(entry, file, copy_frames(section, writer, channel)))
    return true;
  row_writer_rewind(writer, mark);
  return false;
}

bool cache_open(CacheEntry *entry, Section *section) {
  Error damage;
  entry->file = open_entry(entry, section);
  return entry->file >= 0 && note_use(entry, entry->file, row_file_verify(*section, &damage));
}

RowWriter *cache_record(CacheEntry *entry) {
  Error ignored;
  if (!entry->path)
    return NULL;
  (void)mkdir(entry->folder, 0700);
  entry->file = file_scratch(entry->folder, &ignored);
  if (entry->file < 0)
    return NULL;
  row_writer_start(&entry->recording, entry->file, 0);
  return &entry->recording;
}

// There is no fsync: an entry that a crash cut or garbled fails its checks, and is a miss.
void cache_keep(CacheEntry *entry) {
  Error ignored;
  struct stat status;
  if (entry->file >= 0 && row_writer_end(&entry->recording, &ignored) &&
      file_link(entry->file, entry->path, &ignored) && fstat(entry->file, &status) == 0)
    entry->cache->added_bytes += file_disk_usage(&status);
}
