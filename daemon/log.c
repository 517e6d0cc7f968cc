#include "daemon/log.h"

#include "analysis/base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

// Nothing here allocates, so that it can report a lack of memory.
enum { MESSAGE_SIZE = 2048, FIELD_SIZE = 500, OUTPUT_SIZE = 64 * KIB };

static const char *const level_names[] = {"error", "warning", "info", "debug"};

static _Atomic LogLevel least_important = LOG_LEVEL_INFO;
static LogFormat line_format;

void log_start(LogFormat format) {
  static char output[OUTPUT_SIZE];
  line_format = format;
  (void)setvbuf(stderr, output, _IOFBF, sizeof output);
}

void log_set_level(LogLevel level) {
  least_important = level;
}

void log_flush(void) {
  (void)fflush(stderr);
}

static void put(Text text) {
  (void)fwrite_unlocked(text.data, 1, text.size, stderr);
}

static void put_time(void) {
  static _Thread_local time_t known_second;
  static _Thread_local char date[32];
  struct timespec now = {0};
  (void)clock_gettime(CLOCK_REALTIME, &now);
  struct tm parts;
  if (now.tv_sec != known_second && gmtime_r(&now.tv_sec, &parts) &&
      strftime(date, sizeof date, "%FT%T", &parts))
    known_second = now.tv_sec;
  (void)fprintf(stderr, "%s.%03ldZ", date, now.tv_nsec / 1000000);
}

// The size of the first character, or 0 if it is a control, ends a line for some reader, or is not
// UTF-8.
static size_t harmless_size(Text text) {
  const unsigned char *bytes = (const unsigned char *)text.data;
  if (bytes[0] < 0x80)
    return bytes[0] >= ' ' && bytes[0] != 0x7F;
  bool harmful = (text.size > 1 && bytes[0] == 0xC2 && bytes[1] < 0xA0) ||
                 text_starts_with(text, TEXT("\u2028")) || text_starts_with(text, TEXT("\u2029"));
  return harmful ? 0 : text_character_size(text);
}

static void put_escaped(Text text) {
  bool json = line_format == LOG_FORMAT_JSON;
  size_t written = 0;
  for (size_t at = 0, size = 0; at < text.size; at += size ? size : 1) {
    size = harmless_size(text_from(text, at));
    unsigned char byte = (unsigned char)text.data[at];
    if (size && !(json && (byte == '"' || byte == '\\')))
      continue;
    put(text_slice(text, written, at));
    written = at + 1;
    (void)fprintf(stderr, size ? "%s%c" : "%s\\x%02X", json ? "\\" : "", byte);
  }
  put(text_from(text, written));
}

static void put_field(const LogField *field) {
  if (!field->text) {
    (void)fprintf(stderr, ",\"%s\":%" PRId64, field->name, field->number);
    return;
  }
  (void)fprintf(stderr, ",\"%s\":\"", field->name);
  put_escaped((Text){field->text, strnlen(field->text, FIELD_SIZE)});
  put(TEXT("\""));
}

static void put_json_line(LogLevel level, const LogField *fields, Text message) {
  put(TEXT("{\"time\":\""));
  put_time();
  (void)fprintf(stderr, "\",\"level\":\"%s\",\"message\":\"", level_names[level]);
  put_escaped(message);
  put(TEXT("\""));
  for (; fields && fields->name; fields++)
    put_field(fields);
  put(TEXT("}\n"));
}

static void put_text_line(LogLevel level, Text message) {
  put_time();
  (void)fprintf(stderr, " %s: ", level_names[level]);
  put_escaped(message);
  put(TEXT("\n"));
}

__attribute__((format(printf, 3, 0))) static void put_line(LogLevel level, const LogField *fields,
                                                           const char *format, va_list arguments) {
  char message[MESSAGE_SIZE];
  if (level > least_important || vsnprintf(message, sizeof message, format, arguments) < 0)
    return;
  flockfile(stderr);
  if (line_format == LOG_FORMAT_JSON)
    put_json_line(level, fields, text_of(message));
  else
    put_text_line(level, text_of(message));
  funlockfile(stderr);
}

void log_event(LogLevel level, const LogField *fields, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  put_line(level, fields, format, arguments);
  va_end(arguments);
}

void log_line(LogLevel level, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  put_line(level, NULL, format, arguments);
  va_end(arguments);
  log_flush();
}
