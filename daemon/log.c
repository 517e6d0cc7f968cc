#include "daemon/log.h"

#include "analysis/base/text.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

enum { MESSAGE_SIZE = 2048, PREFIX_SIZE = 64, ESCAPE_SIZE = sizeof "\\xHH" - 1 };

static _Atomic LogLevel least_important = LOG_LEVEL_INFO;

void log_set_level(LogLevel level) {
  least_important = level;
}

static size_t write_prefix(char *line, LogLevel level) {
  static const char *const names[] = {"error", "warning", "info", "debug"};
  struct timespec now = {0};
  struct tm date = {0};
  (void)clock_gettime(CLOCK_REALTIME, &now);
  (void)gmtime_r(&now.tv_sec, &date);
  size_t size = strftime(line, PREFIX_SIZE, "%Y-%m-%dT%H:%M:%S", &date);
  return size + (size_t)snprintf(line + size, PREFIX_SIZE - size,
                                 ".%03ldZ %s: ", now.tv_nsec / 1000000, names[level]);
}

static bool starts_with_control(Text text) {
  const unsigned char *bytes = (const unsigned char *)text.data;
  return bytes[0] < ' ' || bytes[0] == 0x7F ||
         (text.size > 1 && bytes[0] == 0xC2 && bytes[1] < 0xA0);
}

static size_t write_escaped(char *out, Text message) {
  size_t written = 0;
  while (message.size) {
    size_t size = starts_with_control(message) ? 0 : text_character_size(message);
    if (size)
      memcpy(out + written, message.data, size);
    else
      (void)snprintf(out + written, ESCAPE_SIZE + 1, "\\x%02X", (unsigned char)message.data[0]);
    written += size ? size : ESCAPE_SIZE;
    message = text_from(message, size ? size : 1);
  }
  return written;
}

// It allocates nothing, so that it can report a lack of memory.
void log_line(LogLevel level, const char *format, ...) {
  if (level > least_important)
    return;
  char message[MESSAGE_SIZE] = "";
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);

  char line[PREFIX_SIZE + MESSAGE_SIZE * ESCAPE_SIZE];
  size_t size = write_prefix(line, level);
  size += write_escaped(line + size, text_of(message));
  line[size++] = '\n';
  (void)fwrite(line, 1, size, stderr);
}
