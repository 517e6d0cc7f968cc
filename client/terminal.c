#include "client/terminal.h"

#include "analysis/base/clock.h"

#include <inttypes.h>
#include <locale.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

enum { USUAL_WIDTH = 80, BAR_WIDTH = 24, QUIET_MS = 500, REDRAW_MS = 100 };

static volatile sig_atomic_t interruption;
static uint64_t started, last_drawn;
static bool has_bar;

static void on_signal(int number) {
  interruption = number;
}

bool terminal_start(Error *error) {
  started = clock_nanoseconds();
  // The daemon writes UTF-8, whatever the user's locale is.
  (void)setlocale(LC_CTYPE, "C.UTF-8");
  static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
  const struct sigaction action = {.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND};
  for (size_t i = 0; i < COUNT_OF(signals); i++) {
    struct sigaction before;
    // One that is ignored, as under nohup, stays so.
    if (sigaction(signals[i], NULL, &before) != 0 ||
        (before.sa_handler != SIG_IGN && sigaction(signals[i], &action, NULL) != 0))
      return FAIL_SYSTEM(error, "cannot watch for signals");
  }
  return signal(SIGPIPE, SIG_IGN) != SIG_ERR || FAIL_SYSTEM(error, "cannot ignore SIGPIPE");
}

bool check_not_interrupted(Error *error) {
  return !interruption || FAIL(error, ERROR_CANCELLED, "interrupted");
}

void note_closed_pipe(void) {
  interruption = SIGPIPE;
}

void end_if_interrupted(void) {
  if (interruption && signal(interruption, SIG_DFL) != SIG_ERR)
    (void)raise(interruption);
}

// ---- Text

static wchar_t first_character(Text text, size_t size) {
  wchar_t character = 0;
  mbstate_t state = {0};
  return mbrtowc(&character, text.data, size, &state) == size ? character : 0;
}

static bool changes_direction(wchar_t character) {
  return (character >= 0x202A && character <= 0x202E) ||
         (character >= 0x2066 && character <= 0x2069);
}

void append_visible(Buffer *out, Text text, const char *kept) {
  while (text.size > 0) {
    size_t size = larger(text_character_size(text), 1);
    wchar_t character = first_character(text, size);
    if (character && ((wcwidth(character) >= 0 && !changes_direction(character)) ||
                      (size == 1 && strchr(kept, character))))
      buffer_append(out, text_slice(text, 0, size));
    else
      for (size_t i = 0; i < size; i++)
        buffer_printf(out, "\\x%02X", (unsigned char)text.data[i]);
    text = text_from(text, size);
  }
}

size_t character_width(Text text, size_t *size) {
  *size = larger(text_character_size(text), 1);
  int width = wcwidth(first_character(text, *size));
  return width < 0 ? 1 : (size_t)width;
}

size_t text_width(Text visible) {
  size_t width = 0;
  for (size_t size = 0; visible.size > 0; visible = text_from(visible, size))
    width += character_width(visible, &size);
  return width;
}

size_t terminal_width(int file) {
  struct winsize size;
  if (ioctl(file, TIOCGWINSZ, &size) != 0)
    return 0;
  return size.ws_col ? size.ws_col : USUAL_WIDTH;
}

static bool takes_escapes(int file) {
  const char *kind = getenv("TERM");
  return isatty(file) && !(kind && strcmp(kind, "dumb") == 0);
}

void append_styled(Buffer *out, int file, Style style, Text visible) {
  static const char *const codes[] = {"1", "2", "1;31", "1;32", "33"};
  const char *no_color = getenv("NO_COLOR");
  bool is_styled = takes_escapes(file) && !(no_color && *no_color);
  if (is_styled)
    buffer_printf(out, "\033[%sm", codes[style]);
  buffer_append(out, visible);
  buffer_append(out, is_styled ? TEXT("\033[0m") : TEXT(""));
}

// Nothing is left to tell of a failure to write there.
static void write_to_standard_error(const Buffer *buffer) {
  Text text = buffer_text(buffer);
  (void)fwrite(text.data, 1, text.size, stderr);
}

void say(const char *format, ...) {
  char message[4 * KIB];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  progress_clear();
  SCOPED(buffer_free) Buffer line = {0};
  buffer_append(&line, TEXT("irstat: "));
  append_visible(&line, text_of(message), "");
  buffer_append_byte(&line, '\n');
  write_to_standard_error(&line);
}

// ---- Progress

static void append_bar(Buffer *line, Progress progress) {
  uint64_t percent = smaller(progress.done, progress.total) * 100 / progress.total;
  buffer_append(line, TEXT(" ["));
  for (uint64_t i = 0; i < BAR_WIDTH; i++)
    buffer_append_byte(line, i < percent * BAR_WIDTH / 100 ? '#' : '.');
  buffer_printf(line, "] %" PRIu64 "%%", percent);
}

static void append_time(Buffer *line, uint64_t seconds, const char *suffix) {
  buffer_printf(line, " %" PRIu64 ":%02" PRIu64 "%s", seconds / 60, seconds % 60, suffix);
}

void progress_show(Progress progress) {
  if (milliseconds_since(started) < QUIET_MS || milliseconds_since(last_drawn) < REDRAW_MS)
    return;
  last_drawn = clock_nanoseconds();
  if (!takes_escapes(STDERR_FILENO))
    return;
  SCOPED(buffer_free) Buffer line = {0};
  buffer_append_byte(&line, '\r');
  append_visible(&line, text_of(progress.activity), "");
  if (progress.total)
    append_bar(&line, progress);
  if (progress.seconds_left >= 0)
    append_time(&line, (uint64_t)progress.seconds_left + 1, " left");
  else
    append_time(&line, milliseconds_since(started) / 1000, " so far");
  line.size = smaller(line.size, terminal_width(STDERR_FILENO));
  buffer_append(&line, TEXT("\033[K"));
  write_to_standard_error(&line);
  has_bar = true;
}

void progress_show_steady(const char *activity, uint64_t done, uint64_t total, uint64_t start) {
  double spent = (double)milliseconds_since(start) / 1000;
  double left = done && done <= total ? spent * (double)(total - done) / (double)done : -1;
  progress_show((Progress){activity, done, total, left});
}

void progress_clear(void) {
  if (has_bar)
    (void)fputs("\r\033[K", stderr);
  has_bar = false;
}
