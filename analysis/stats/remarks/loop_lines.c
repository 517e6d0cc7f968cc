// Other passes tell of a loop by a line within it, and debug info by the line that it shares.
#include "analysis/names/stable_name.h"
#include "analysis/stats/remarks/loop_decisions.h"

// No remark says where a loop ends, so code is taken to be within one only this near to its start.
enum { MOST_LINES_OF_UNROLLED = 8, MOST_LINES_OF_OTHER = 4, MOST_LINES_TO_OUTER = 3 };

// Lines of code are grouped by their module and file. A use comes from another input than the
// remarks, whose paths may be spelt differently, so uses go by their function and the file's name.
static bool line_of(Loops *all, const Value *name, bool is_use, NotedLine *noted, Error *error) {
  Text file = name[EVENT_FILE].is_null ? TEXT("") : name[EVENT_FILE].text;
  Buffer *key = &all->key;
  key->size = 0;
  if (is_use)
    stable_symbol_append(key, name[EVENT_FUNCTION].text);
  Text parts[] = {is_use ? TEXT("") : name[EVENT_PROJECT].text,
                  is_use ? TEXT("") : name[EVENT_MODULE].text,
                  file.size ? text_basename(file) : name[EVENT_FUNCTION].text};
  for (size_t i = 0; i < COUNT_OF(parts); i++) {
    buffer_append_byte(key, '\0');
    buffer_append(key, parts[i]);
  }
  *noted = (NotedLine){.line = file.size ? name[EVENT_LINE].natural : 0,
                       .column = file.size ? name[EVENT_COLUMN].natural : 0};
  return buffer_check(key, error) &&
         interner_add(&all->groups, buffer_text(key), &noted->group, error);
}

bool loops_note_line(Loops *all, const Value *event, Error *error) {
  int64_t kind = event[EVENT_KIND].integer;
  NotedLine noted;
  if (!line_of(all, event, kind == EVENT_OF_USE, &noted, error))
    return false;
  noted.user_file = kind == EVENT_OF_USE ? event[EVENT_REASON].text : TEXT("");
  noted.user_line = event[EVENT_WIDTH].natural;
  if (kind == EVENT_OF_IDIOM)
    all->last_idiom = noted;
  return kind == EVENT_OF_IDIOM ||
         (arena_keep(&all->arena, &noted.user_file, error) &&
          ARRAY_PUSH(kind == EVENT_OF_USE ? &all->uses : &all->slp_lines, noted, error));
}

bool loops_follows_idiom(Loops *all, const Value *event, bool *follows, Error *error) {
  NotedLine idiom = all->last_idiom;
  NotedLine loop;
  if (!line_of(all, event, false, &loop, error))
    return false;
  // Within a library the store and the loop are often in different files.
  *follows = idiom.user_file.data &&
             (loop.group != idiom.group || idiom.line - loop.line <= MOST_LINES_OF_UNROLLED);
  all->last_idiom = (NotedLine){0};
  return true;
}

static int compare_lines(const void *left, const void *right) {
  const NotedLine *a = left;
  const NotedLine *b = right;
  uint64_t first[] = {a->group, a->line, a->column, a->user_line};
  uint64_t second[] = {b->group, b->line, b->column, b->user_line};
  for (size_t i = 0; i < COUNT_OF(first); i++)
    if (first[i] != second[i])
      return first[i] < second[i] ? -1 : 1;
  return 0;
}

// How many of the sorted lines come before this one.
static size_t count_before(const NotedLines *lines, const NotedLine *line) {
  size_t low = 0;
  for (size_t high = lines->count; low < high;) {
    size_t middle = (low + high) / 2;
    if (compare_lines(&lines->items[middle], line) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

// `starts` has a line for each loop, with the loop's number as its `user_line`. The code belongs to
// the last loop that starts before it, and if that was unrolled, to the loop around that too.
static void credit_slp(Loops *all, const NotedLines *starts, NotedLine code) {
  if (!starts->items)
    return;
  code.user_line = UINT64_MAX;
  const NotedLine *inner = NULL;
  for (size_t i = count_before(starts, &code); i-- > 0 && starts->items[i].group == code.group;) {
    const NotedLine *start = &starts->items[i];
    Loop *loop = &all->loops.items[start->user_line];
    uint64_t reach = loop->is_unrolled ? MOST_LINES_OF_UNROLLED : MOST_LINES_OF_OTHER;
    bool is_copy = inner && inner->line == start->line && inner->column == start->column;
    bool holds = inner ? all->loops.items[inner->user_line].is_unrolled &&
                             start->column < inner->column &&
                             inner->line - start->line <= MOST_LINES_TO_OUTER
                       : code.line - start->line <= reach && (code.line || loop->is_unrolled);
    if ((!is_copy && !holds) || loop->has_slp)
      return;
    loop->has_slp = true;
    inner = start;
  }
}

bool loops_join_lines(Loops *all, Error *error) {
  SCOPED(array_free) NotedLines starts = {0};
  for (size_t i = 0; all->slp_lines.count && i < all->loops.count; i++) {
    NotedLine start;
    if (!line_of(all, all->loops.items[i].name, false, &start, error))
      return false;
    start.user_line = i;
    if (!ARRAY_PUSH(&starts, start, error))
      return false;
  }
  ARRAY_SORT(&starts, compare_lines);
  ARRAY_SORT(&all->uses, compare_lines);
  for (size_t i = 0; i < all->slp_lines.count; i++)
    credit_slp(all, &starts, all->slp_lines.items[i]);
  return true;
}

bool loops_find_use(Loops *all, const Loop *loop, const NotedLine **use, Error *error) {
  NotedLine wanted;
  *use = NULL;
  if (all->uses.count == 0)
    return true;
  if (!line_of(all, loop->name, true, &wanted, error))
    return false;
  wanted.column = 0; // A loop's branch is on its line, but may be in another column.
  size_t at = count_before(&all->uses, &wanted);
  if (at < all->uses.count && all->uses.items[at].group == wanted.group &&
      all->uses.items[at].line == wanted.line)
    *use = &all->uses.items[at];
  return true;
}
