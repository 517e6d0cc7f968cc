// The daemon's settings. One table gives the struct, the flags, the config keys and the help.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/base/array.h"
#include "daemon/log.h"

#include <stdio.h>

typedef const char *OptionText;
typedef ARRAY(const char *) OptionTexts; // Repeatable.
typedef LogLevel OptionLogLevel;
typedef LogFormat OptionLogFormat;
typedef bool OptionFlag; // It has no placeholder. The config file gives it true or false.
typedef uint64_t OptionCount;
typedef uint64_t OptionSize;     // Bytes, written as 512M or 4GiB.
typedef uint64_t OptionDuration; // Milliseconds, written as 0.5, 90s, 10m, 12h or 30d.

// X(member, name, kind, placeholder, default or NULL, help)
#define OPTION_TABLE(X)                                                                            \
  X(listen, "listen", Text, "HOST:PORT", "127.0.0.1:8734",                                         \
    "Where to serve the API; unix:PATH is a Unix socket, whose mode follows the umask")            \
  X(token_file, "token-file", Text, "FILE", NULL,                                                  \
    "Bearer tokens, as lines of TOKEN read or TOKEN write; SIGHUP reads it again")                 \
  X(allow_anonymous, "allow-anonymous", Flag, NULL, NULL,                                          \
    "Listen beyond loopback with no tokens, so that anyone who can connect may do anything")       \
  X(public_urls, "public-url", Texts, "URL", NULL,                                                 \
    "An address that clients use, such as a reverse proxy's https://HOST; repeatable")             \
  X(tls_cert, "tls-cert", Text, "FILE", NULL, "Serve HTTPS with this PEM certificate chain")       \
  X(tls_key, "tls-key", Text, "FILE", NULL, "The certificate's PEM key")                           \
  X(state_dir, "state-dir", Text, "DIR", NULL,                                                     \
    "All stored data; by default $STATE_DIRECTORY, else irstatd in the XDG state home")            \
  X(cache_home, "cache-home", Text, "DIR", NULL,                                                   \
    "Keep the cache in DIR/irstatd-cache, on the state's file system, for daemons to share")       \
  X(no_sync, "no-sync", Flag, NULL, NULL,                                                          \
    "Do not wait for the disk, so a power cut may damage the state; for state that is thrown "     \
    "away")                                                                                        \
  X(corpus_roots, "corpus-root", Texts, "DIR", NULL,                                               \
    "A directory that jobs may read from; repeatable. With none, corpus jobs are refused")         \
  X(workers, "workers", Count, "N", NULL,                                                          \
    "Inputs analysed at once; by default the usable CPUs. With --nats, 0 leaves them to runners")  \
  X(log_level, "log-level", LogLevel, "LEVEL", "info", "error, warning, info or debug")            \
  X(log_format, "log-format", LogFormat, "FORMAT", "text", "text, or json for an object a line")   \
  X(max_upload, "max-upload", Size, "SIZE", "4G", "The largest upload")                            \
  X(max_field, "max-field", Size, "SIZE", "1M", "The largest JSON body or form field")             \
  X(max_unpacked, "max-unpacked", Size, "SIZE", "64G", "The most that an upload may unpack to")    \
  X(max_members, "max-members", Count, "N", "1000000", "The most archive members in an upload")    \
  X(max_nesting, "max-nesting", Count, "N", "4", "The deepest nesting of archives")                \
  X(max_queued, "max-queued", Count, "N", "10000", "The most jobs that may be waiting or running") \
  X(min_free_disk, "min-free-disk", Size, "SIZE", "1G", "With less free disk, jobs are refused")   \
  X(max_age, "max-age", Duration, "TIME", NULL,                                                    \
    "Unpinned jobs go this long after their end, and cache entries after their last use")          \
  X(max_stored, "max-stored", Size, "SIZE", NULL,                                                  \
    "When uploads and results take more than this, the oldest unpinned jobs go")                   \
  X(max_cache, "max-cache", Size, "SIZE", "10G",                                                   \
    "Past this the least recently used entries go; 0 turns the cache off")                         \
  X(memory_limit, "memory-limit", Size, "SIZE", "4G", "Memory for one analysis of one input")      \
  X(time_limit, "time-limit", Duration, "TIME", "300s", "Time for one analysis of one input")      \
  X(idle_timeout, "idle-timeout", Duration, "TIME", "60s",                                         \
    "A silent or slow client is dropped after this")                                               \
  X(nats, "nats", Text, "URL", NULL,                                                               \
    "Share shards with runners through this NATS server; the URL may hold a password or token")    \
  X(runner, "runner", Flag, NULL, NULL,                                                            \
    "Serve no API, and run the shards of a coordinator's jobs")                                    \
  X(nats_credentials, "nats-credentials", Text, "FILE", NULL, "A NATS user's .creds file")         \
  X(nats_ca, "nats-ca", Text, "FILE", NULL,                                                        \
    "Reach NATS over TLS, trusting these PEM certificates")                                        \
  X(nats_cert, "nats-cert", Text, "FILE", NULL, "Show NATS this PEM client certificate")           \
  X(nats_key, "nats-key", Text, "FILE", NULL, "The client certificate's PEM key")                  \
  X(cluster, "cluster", Text, "NAME", "default",                                                   \
    "Names a coordinator and its runners, so that several can share a NATS server")                \
  X(shard_lease, "shard-lease", Duration, "TIME", "15s",                                           \
    "The coordinator gives a shard to another runner when its own is silent this long")            \
  X(max_shard_tries, "max-shard-tries", Count, "N", "3",                                           \
    "The coordinator fails a shard's inputs when this many runners were lost on it")

typedef enum { ACTION_SERVE, ACTION_HELP, ACTION_VERSION, ACTION_CHECK_CONFIG } Action;

typedef struct {
#define X(member, name, kind, placeholder, fallback, help) Option##kind member;
  OPTION_TABLE(X)
#undef X
  Action action;
  int argc; // The command line, to be parsed again at a reload.
  char **argv;
  Arena arena;
} Options;

void options_free(Options *options);
// Flags override the config file, which overrides the defaults. Corpus roots come out resolved.
MUST_CHECK bool options_parse(Options *options, int argc, char **argv, Error *error);
void options_print_help(FILE *stream);
