// The cache: what one analysis wrote for one unit, as a row file named by all that it depends on.
// It is only ever a shortcut, so nothing here fails: trouble means a miss, or no new entry.
#pragma once

#include "analysis/base/digest.h"
#include "analysis/stats/analysis.h"
#include "analysis/table/row_file.h"

// The analysis, its version and arguments, and the versions of irstatd and LLVM. `verify` counts
// only for a direct analysis: the others do the same work with it and without.
MUST_CHECK bool digest_settings(const Analysis *analysis, const Arguments *arguments, bool verify,
                                Digest *digest, Error *error);
// The bytes, but not their name.
MUST_CHECK bool digest_input(const Input *input, Digest *digest, Error *error);

typedef struct {
  const char *directory; // NULL where the job does not use the cache.
  uint64_t added_bytes;
} Cache;

typedef struct {
  Cache *cache;
  const char *folder;
  const char *path;
  int file;
  RowWriter recording;
  Arena arena;
} CacheEntry;

// SCOPED(cache_entry_free) CacheEntry entry = cache_entry(...);
CacheEntry cache_entry(Cache *cache, const Digest *settings, const Digest *input);
CacheEntry cache_entry_named(Cache *cache, const Digest *key);
void cache_entry_free(CacheEntry *entry);

// Copies the entry to the writer, with its rows on `channel`. False, with nothing written, if there
// is no whole entry.
bool cache_replay(const CacheEntry *entry, RowWriter *writer, Channel channel);
// Opens the entry until it is freed. False if there is no whole one.
bool cache_open(CacheEntry *entry, Section *section);
// A tee that records frames for the entry, or NULL. They are dropped unless cache_keep follows.
RowWriter *cache_record(CacheEntry *entry);
void cache_keep(CacheEntry *entry);
