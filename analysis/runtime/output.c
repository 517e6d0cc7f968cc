// Writes the profile. Functions that can fail return an errno, or 0.
//
// A process may hold several copies of the runtime that know nothing of each other, as when a
// plugin has its own, or after an exec. They write in turn, and each keeps what the others wrote.
#include "analysis/runtime/internal.h"

enum { FIELDS_FROM_NAME_TO_START_TIME = 20, PID_BITS = 22 };

typedef struct {
  unsigned char *bytes;
  size_t size;
} Mapping;

static pid_t own_pid; // 0 until the first module's constructor.
static bool is_forked;
static uint64_t own_writer, own_run;

void output_start(void) {
  struct timespec now = {0};
  clock_gettime(CLOCK_MONOTONIC, &now);
  own_writer = (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
  own_pid = getpid();
  path_start();
}

void output_restart_in_child(void) {
  own_pid = getpid();
  is_forked = true;
}

// Returns the number of bytes read, or 0.
static size_t read_start(const char *path, void *bytes, size_t size) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return 0;
  ssize_t got = read(file, bytes, size);
  close(file);
  return got < 0 ? 0 : (size_t)got;
}

// The boot, the pid and the start time name a process, and all three survive an exec. Without
// /proc no earlier file is taken for ours.
static uint64_t identify_run(void) {
  char status[1024] = "";
  unsigned char boot[64];
  size_t boot_size = read_start("/proc/sys/kernel/random/boot_id", boot, sizeof boot);
  read_start("/proc/self/stat", status, sizeof status - 1);
  const char *field = strrchr(status, ')'); // The end of the name, which may hold spaces.
  for (int i = 0; field && i < FIELDS_FROM_NAME_TO_START_TIME; i++)
    field = strchr(field + 1, ' ');
  if (!field)
    return own_writer;
  uint64_t start_time = strtoull(field, NULL, 10);
  return irstat_checksum(boot, boot_size) ^ start_time << PID_BITS ^ (uint64_t)own_pid;
}

static unsigned char *encode_header(unsigned char *out, uint64_t size) {
  out = encode_bytes(out, IRSTAT_MAGIC, IRSTAT_MAGIC_SIZE);
  return encode_word(encode_word(encode_word(out, IRSTAT_FORMAT_VERSION), size), own_run);
}

// What this process has already written there, or nothing.
static Mapping map_earlier_profile(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
      status.st_size < IRSTAT_HEADER_SIZE + IRSTAT_WORD_SIZE)
    return (Mapping){0};
  size_t size = (size_t)status.st_size;
  unsigned char expected[IRSTAT_HEADER_SIZE], found[IRSTAT_HEADER_SIZE];
  encode_header(expected, size);
  bool is_ours = read_start(path, found, sizeof found) == sizeof found &&
                 memcmp(found, expected, sizeof found) == 0;
  int file = is_ours ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (file < 0)
    return (Mapping){0};
  void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  return bytes == MAP_FAILED ? (Mapping){0} : (Mapping){(unsigned char *)bytes, size};
}

static unsigned char *copy_others_modules(unsigned char *out, Mapping earlier) {
  if (!earlier.bytes)
    return out;
  size_t end = earlier.size - IRSTAT_WORD_SIZE;
  if (irstat_word_at(earlier.bytes + end) != irstat_checksum(earlier.bytes, end))
    return out;
  for (size_t offset = IRSTAT_HEADER_SIZE; end - offset >= IRSTAT_MODULE_HEADER_SIZE;) {
    const unsigned char *module = earlier.bytes + offset, *sizes = module + IRSTAT_WORD_SIZE;
    uint64_t size = IRSTAT_MODULE_HEADER_SIZE + irstat_word_at(sizes) +
                    irstat_word_at(sizes + IRSTAT_WORD_SIZE) * IRSTAT_WORD_SIZE +
                    irstat_word_at(sizes + (size_t)2 * IRSTAT_WORD_SIZE);
    if (size < IRSTAT_MODULE_HEADER_SIZE || size > end - offset)
      break;
    if (irstat_word_at(module) != own_writer)
      out = encode_bytes(out, module, size);
    offset += size;
  }
  return out;
}

static int write_file(const char *path, int flags, const unsigned char *bytes, size_t size) {
  int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
  if (file < 0)
    return errno;
  int error = 0;
  for (size_t done = 0; done < size && !error;) {
    ssize_t written = write(file, bytes + done, size - done);
    if (written > 0)
      done += (size_t)written;
    else
      error = written < 0 ? errno : EIO;
  }
  return close(file) != 0 && !error ? errno : error;
}

static int replace_file(const char *path, const unsigned char *bytes, size_t size) {
  // A rename would put a file in the place of a link or a device, such as /dev/stdout.
  struct stat status;
  if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
    return write_file(path, O_TRUNC, bytes, size);
  static char temporary[PATH_MAX];
  const char *slash = strrchr(path, '/');
  if (snprintf(temporary, PATH_MAX, "%.*s/.irstat-%llx.tmp", (int)(slash - path), path,
               (unsigned long long)(own_run ^ own_writer)) >= PATH_MAX)
    return ENAMETOOLONG;
  int error = write_file(temporary, O_EXCL, bytes, size);
  if (!error && rename(temporary, path) != 0)
    error = errno;
  if (error)
    unlink(temporary);
  return error;
}

static int write_profile(const char *path) {
  own_run = identify_run();
  Mapping earlier = map_earlier_profile(path);
  size_t capacity = IRSTAT_HEADER_SIZE + earlier.size + encoded_modules_size() + IRSTAT_WORD_SIZE;
  unsigned char *bytes = pages_ran_out() ? NULL : (unsigned char *)pages_map(capacity);
  unsigned char *end = bytes ? copy_others_modules(bytes + IRSTAT_HEADER_SIZE, earlier) : NULL;
  if (earlier.bytes)
    munmap(earlier.bytes, earlier.size);
  if (!bytes)
    return ENOMEM;
  end = encode_modules(end, own_writer);
  size_t size = (size_t)(end - bytes) + IRSTAT_WORD_SIZE;
  encode_header(bytes, size);
  encode_word(end, irstat_checksum(bytes, size - IRSTAT_WORD_SIZE));
  int error = replace_file(path, bytes, size);
  munmap(bytes, capacity);
  return error;
}

// A closed pipe or a limit on file size raises a signal, which would end the program as soon as
// signals are unblocked.
static void discard_raised_signals(const sigset_t *already_pending) {
  static const int raised[] = {SIGPIPE, SIGXFSZ};
  const struct timespec at_once = {0, 0};
  for (size_t i = 0; i < sizeof raised / sizeof *raised; i++) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, raised[i]);
    if (!sigismember(already_pending, raised[i]))
      sigtimedwait(&only, NULL, &at_once);
  }
}

void output_write(void) {
  // The child of a vfork shares its parent's counts, and the parent will write them.
  if (own_pid != getpid())
    return;
  sigset_t already_pending;
  sigpending(&already_pending);
  static char path[PATH_MAX]; // Not on the stack, which may be a signal handler's small one.
  int error = path_make(path, own_pid, is_forked);
  if (!error)
    error = write_profile(path);
  if (!error)
    return;
  complain("cannot write the profile ", path, ": ", strerror(error), NULL);
  discard_raised_signals(&already_pending);
}
