// The sources task: finds the files that a job's remarks name among its inputs, and bundles them.
#include "analysis/base/file.h"
#include "analysis/input/loading.h"
#include "analysis/input/source_match.h"
#include "analysis/input/walk.h"
#include "analysis/names/foreign_paths.h"
#include "analysis/table/source_bundle.h"
#include "analysis/worker/fields.h"
#include "analysis/worker/listing_request.h"
#include "analysis/worker/step.h"
#include "analysis/worker/tasks.h"

#include <fcntl.h>
#include <xxhash.h>

enum { LISTED_CANDIDATES = 10 };

enum {
  NAMED = ORIGIN_COLUMN_COUNT,
  STATE,
  PATH,
  CANDIDATES,
  REMARKS,
  LOOPS,
  HOTNESS,
  COSTS,
  WIDTH
};
static const Column columns[WIDTH] = {ORIGIN_COLUMNS,
                                      COLUMN("file", TEXT, KEY, NULL),
                                      COLUMN("state", TEXT, KEY, NULL),
                                      COLUMN("path", TEXT, KEY, NULL),
                                      COLUMN("candidates", TEXT, SAME, NULL),
                                      COLUMN("remarks", INTEGER, SUM, NULL),
                                      COLUMN("loops", INTEGER, SUM, NULL),
                                      COLUMN("hotness", UNSIGNED, MAX, NULL),
                                      COLUMN("line_costs", INTEGER, SUM, NULL)};

enum { BY_REMARKS, BY_LOOPS, BY_COSTS, NAMING_TABLE_COUNT };
static const char *const naming_tables[NAMING_TABLE_COUNT] = {"remarks", "loops", "line_costs"};

// What one module says of one path. A profile's rows have no module.
typedef struct {
  Text project;
  Text module;
  Text file;
  int64_t rows[NAMING_TABLE_COUNT];
  uint64_t last_line;
  bool has_hotness;
  uint64_t hotness;
} NamedFile;

typedef struct {
  ARRAY(NamedFile) files; // In order of first appearance.
  Interner keys;
  Buffer key;
} NamedFiles;

typedef struct {
  const char *state; // "found", or why the file cannot be shown. NULL until it has been read.
  uint64_t lines;
  Text path;
  uint64_t offset;
  uint64_t size;
  uint64_t check;
  bool is_stored;
} SourceText;

// All that has one base name.
typedef struct {
  ARRAY(Mention *) mentions;
  ARRAY(Candidate) candidates;
  SourceText *texts; // One for each candidate.
} Namesakes;

typedef struct {
  const json_t *task;
  Arena *arena;
  ListingRequest request;
  Listing listing;
  NamedFiles named;
  Mention *mentions; // One for each named file.
  Interner names;
  ARRAY(Namesakes) groups; // One for each name.
  int output;
  uint64_t output_size;
} Finder;

static void finder_free(Finder *finder) {
  for (size_t i = 0; i < finder->groups.count; i++) {
    array_free(&finder->groups.items[i].mentions);
    array_free(&finder->groups.items[i].candidates);
  }
  array_free(&finder->groups);
  interner_free(&finder->names);
  array_free(&finder->named.files);
  interner_free(&finder->named.keys);
  buffer_free(&finder->named.key);
  listing_free(&finder->listing);
  file_close(&finder->output);
}

static NamedFile *find_or_add(NamedFiles *named, NamedFile file, Arena *arena, Error *error) {
  Text *names[] = {&file.project, &file.module, &file.file};
  named->key.size = 0;
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    buffer_append(&named->key, KEY_OF(names[i]->size));
    buffer_append(&named->key, *names[i]);
  }
  size_t number = 0;
  if (!buffer_check(&named->key, error) ||
      !interner_add(&named->keys, buffer_text(&named->key), &number, error))
    return NULL;
  if (number < named->files.count)
    return &named->files.items[number];
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (!arena_keep(arena, names[i], error))
      return NULL;
  return ARRAY_PUSH(&named->files, file, error) ? &named->files.items[number] : NULL;
}

static bool read_table(Section table, size_t by, Arena *arena, NamedFiles *named, Error *error) {
  SCOPED(row_reader_free) RowReader reader = {0};
  row_reader_start(&reader, table);
  Schema schema;
  size_t file = 0;
  size_t line = 0;
  size_t hotness = 0;
  if (!row_reader_schema(&reader, arena, &schema, error) ||
      !schema_find(schema, TEXT("file"), &file, error) ||
      !schema_find(schema, TEXT("line"), &line, error) ||
      !schema_find(schema, by == BY_COSTS ? TEXT("ops") : TEXT("hotness"), &hotness, error))
    return false;
  Value *row = ARENA_NEW(arena, Value, schema.count, error);
  if (!row)
    return false;
  while (row_reader_row(&reader, CHANNEL_ROWS, schema, row)) {
    if (row[file].is_null || row[file].text.size == 0)
      continue;
    NamedFile names = {.project = TEXT(""), .module = TEXT(""), .file = row[file].text};
    if (by != BY_COSTS) {
      names.project = row[0].text;
      names.module = row[1].text;
    }
    NamedFile *entry = find_or_add(named, names, arena, error);
    if (!entry)
      return false;
    entry->rows[by]++;
    entry->last_line = larger(entry->last_line, row[line].is_null ? 0 : row[line].natural);
    entry->has_hotness |= !row[hotness].is_null;
    entry->hotness = larger(entry->hotness, row[hotness].is_null ? 0 : row[hotness].natural);
  }
  return row_reader_check(&reader, error);
}

static bool read_tables(const json_t *task, Arena *arena, NamedFiles *named, Error *error) {
  for (size_t by = 0; by < NAMING_TABLE_COUNT; by++) {
    Section table;
    if (field_given(task, naming_tables[by]) &&
        !(field_open_section(task, naming_tables[by], arena, &table, error) &&
          read_table(table, by, arena, named, error)))
      return false;
  }
  return true;
}

static Namesakes *namesakes_of(const Finder *finder, Text path) {
  size_t number = 0;
  return interner_find(&finder->names, text_basename(path), &number) ? &finder->groups.items[number]
                                                                     : NULL;
}

// The path within the upload or corpus_dir.
static bool whole_path(Finder *finder, const char *folder, Text name, Text *path, Error *error) {
  const char *joined = path_join(finder->arena, folder, name, error);
  if (!joined || !source_path_normalize(text_of(joined), finder->arena, path, error))
    return false;
  (void)text_consume(path, TEXT("/"));
  return true;
}

static bool add_mentions(Finder *finder, Error *error) {
  size_t count = finder->named.files.count;
  const Pattern *foreign = foreign_paths_compile(finder->arena, error);
  if (!foreign || !(finder->mentions = ARENA_NEW(finder->arena, Mention, count, error)))
    return false;
  for (size_t i = 0, number = 0; i < count; i++) {
    Text file = finder->named.files.items[i].file;
    Mention *mention = &finder->mentions[i];
    if (!source_path_normalize(file, finder->arena, &mention->path, error) ||
        !pattern_match(foreign, mention->path, &mention->is_foreign, error) ||
        !interner_add(&finder->names, text_basename(mention->path), &number, error) ||
        (number == finder->groups.count && !ARRAY_PUSH(&finder->groups, (Namesakes){0}, error)) ||
        !ARRAY_PUSH(&finder->groups.items[number].mentions, mention, error))
      return false;
  }
  return true;
}

// The files directly in corpus_dir form a project that is named after it, and a folder within it
// may have that name too. A row gives only the project's name, so the two are told apart by the
// module, whose name has no slash if it lies directly in corpus_dir.
static bool locate_modules(Finder *finder, Error *error) {
  const char *own = finder->listing.own_project;
  for (size_t i = 0; i < finder->named.files.count; i++) {
    const NamedFile *named = &finder->named.files.items[i];
    bool is_own = own && text_is(named->project, own) &&
                  !(finder->listing.has_namesake && text_contains(named->module, TEXT("/")));
    if (!whole_path(finder, is_own ? "" : named->project.data, named->module,
                    &finder->mentions[i].module, error))
      return false;
  }
  return true;
}

static bool add_candidate(Finder *finder, const Unit *unit, Error *error) {
  Candidate candidate = {.unit = unit};
  const char *folder = unit->project == finder->listing.own_project ? "" : unit->project;
  if (!whole_path(finder, folder, text_of(unit->module), &candidate.path, error))
    return false;
  Namesakes *group = namesakes_of(finder, candidate.path);
  return !group || ARRAY_PUSH(&group->candidates, candidate, error);
}

static bool list_candidates(Finder *finder, Error *error) {
  Listing *listing = &finder->listing;
  finder->request.source_names = &finder->names;
  // Which projects are the first depends on which have inputs.
  finder->request.wanted = finder->request.max_projects ? READS_REMARKS : 0;
  if (!listing_make(&finder->request, listing, error))
    return false;
  for (size_t i = 0; i < listing->sources.count; i++)
    if (!add_candidate(finder, &listing->sources.items[i], error))
      return false;
  for (size_t i = 0; i < listing->units.count; i++)
    if (listing->units.items[i].failure && !add_candidate(finder, &listing->units.items[i], error))
      return false;
  return true;
}

// Copies text as UTF-8 whose lines are numbered as the compiler's were, and counts them. Clang ends
// a line at a lone carriage return too, and rustc does not.
static uint64_t normalize(Text bytes, bool is_rust, Buffer *out) {
  uint64_t line_ends = 0;
  for (Text rest = text_without_bom(bytes); rest.size;) {
    if (text_consume(&rest, TEXT("\r\n")) || text_consume(&rest, TEXT("\n")) ||
        (!is_rust && text_consume(&rest, TEXT("\r")))) {
      buffer_append_byte(out, '\n');
      line_ends++;
      continue;
    }
    size_t size = rest.data[0] == '\r' ? 0 : text_character_size(rest);
    buffer_append(out, size ? text_slice(rest, 0, size) : TEXT("\xEF\xBF\xBD"));
    rest = text_from(rest, larger(size, 1));
  }
  return line_ends + (out->size > 0 && out->data[out->size - 1] != '\n');
}

// Reads the file, and stores it at `*end` if it has the line. It may be called again for a file.
static bool store_text(const Candidate *file, uint64_t line, int bundle, uint64_t *end,
                       SourceText *text, Error *error) {
  if (text->is_stored || (text->state && (text->lines == 0 || line > text->lines)))
    return true;
  if (file->unit->failure || file->unit->stream.size > SOURCE_SIZE_LIMIT) {
    text->state = file->unit->failure ? "unreadable" : "too_large";
    return true;
  }
  SCOPED(arena_free) Arena scratch = {0};
  Text bytes;
  if (!extent_load(&file->unit->stream, &scratch, &bytes, error))
    return FAIL_WITHIN(error, "%.*s", TEXT_ARGS(file->path));
  if (text_contains(bytes, TEXT("\0"))) {
    text->state = "not_text";
    return true;
  }
  SCOPED(buffer_free) Buffer out = {0};
  text->state = "found";
  text->lines = normalize(bytes, text_ends_with(file->path, TEXT(".rs")), &out);
  if (!buffer_check(&out, error))
    return false;
  if (line > text->lines)
    return true;
  text->path = file->path;
  text->offset = *end;
  text->size = out.size;
  text->check = XXH3_64bits(out.data, out.size);
  text->is_stored = true;
  *end += out.size;
  return file_write_at(bundle, text->offset, buffer_text(&out), error);
}

static bool match_group(const Finder *finder, const Namesakes *group, Error *error) {
  const char *root = finder->request.corpus_dir;
  return sources_match(group->mentions.items, group->mentions.count, group->candidates.items,
                       group->candidates.count, text_of(root ? root : ""), error);
}

static bool match_and_store(Finder *finder, Namesakes *group, Error *error) {
  if (!(group->texts = ARENA_NEW(finder->arena, SourceText, group->candidates.count, error)) ||
      !match_group(finder, group, error))
    return false;
  for (size_t i = 0; i < group->mentions.count; i++) {
    const Mention *mention = group->mentions.items[i];
    uint64_t line = finder->named.files.items[mention - finder->mentions].last_line;
    if (mention->file && !store_text(mention->file, line, finder->output, &finder->output_size,
                                     &group->texts[mention->file - group->candidates.items], error))
      return false;
  }
  return true;
}

static const char *state_of(const Mention *mention, const Namesakes *group, uint64_t last_line) {
  if (!mention->file)
    return mention->is_ambiguous ? "ambiguous" : "missing";
  const SourceText *text = &group->texts[mention->file - group->candidates.items];
  return strcmp(text->state, "found") == 0 && last_line > text->lines ? "too_short" : text->state;
}

static bool write_row(const Finder *finder, size_t index, RowWriter *writer, Error *error) {
  const NamedFile *named = &finder->named.files.items[index];
  const Mention *mention = &finder->mentions[index];
  const Namesakes *group = namesakes_of(finder, mention->path);
  SCOPED(buffer_free) Buffer others = {0};
  for (size_t i = 0; !mention->file && i < smaller(group->candidates.count, LISTED_CANDIDATES);
       i++) {
    buffer_append(&others, i ? TEXT("\n") : TEXT(""));
    buffer_append(&others, group->candidates.items[i].path);
  }
  Value row[WIDTH] = {value_text(named->project),
                      value_text(named->module),
                      value_text(named->file),
                      value_string(state_of(mention, group, named->last_line)),
                      mention->file ? value_text(mention->file->path) : value_null(),
                      others.size ? value_text(buffer_text(&others)) : value_null(),
                      value_integer(named->rows[BY_REMARKS]),
                      value_integer(named->rows[BY_LOOPS]),
                      named->has_hotness ? value_unsigned(named->hotness) : value_null(),
                      value_integer(named->rows[BY_COSTS])};
  row_writer_row(writer, CHANNEL_ROWS, (Schema)SCHEMA_OF(columns), row);
  return buffer_check(&others, error);
}

static void write_text_extents(const Namesakes *group, RowWriter *writer) {
  for (size_t i = 0; i < group->candidates.count; i++) {
    const SourceText *text = &group->texts[i];
    Value row[STORED_COLUMN_COUNT] = {value_text(text->path), value_unsigned(text->offset),
                                      value_unsigned(text->size), value_unsigned(text->check)};
    if (text->is_stored)
      row_writer_row(writer, CHANNEL_TEXTS, stored_text_schema, row);
  }
}

static bool write_table(const Finder *finder, Error *error) {
  SCOPED(row_writer_free) RowWriter writer = {0};
  row_writer_start(&writer, finder->output, finder->output_size);
  row_writer_schema(&writer, (Schema)SCHEMA_OF(columns));
  for (size_t i = 0; i < finder->named.files.count; i++)
    if (!write_row(finder, i, &writer, error))
      return false;
  for (size_t i = 0; i < finder->groups.count; i++)
    write_text_extents(&finder->groups.items[i], &writer);
  SourceTrailer trailer = {.table_offset = finder->output_size, .rows = finder->named.files.count};
  memcpy(trailer.magic, SOURCE_BUNDLE_MAGIC, sizeof trailer.magic);
  return row_writer_end(&writer, error) &&
         file_write_at(finder->output, writer.flushed, KEY_OF(trailer), error);
}

static bool find_sources(void *context, Error *error) {
  Finder *finder = context;
  if (!read_tables(finder->task, finder->arena, &finder->named, error) ||
      !add_mentions(finder, error) || !list_candidates(finder, error) ||
      !locate_modules(finder, error))
    return false;
  step_restart_as("matching source files");
  for (size_t i = 0; i < finder->groups.count; i++)
    if (!match_and_store(finder, &finder->groups.items[i], error))
      return false;
  return write_table(finder, error);
}

static bool load_text(Finder *finder, size_t index, Arena *arena, Text *text, Error *error) {
  const Candidate *found = finder->mentions[index].file;
  if (!found || found->unit->failure || found->unit->stream.size > SOURCE_SIZE_LIMIT)
    return true;
  return extent_load(&found->unit->stream, arena, text, error);
}

bool sources_read(const json_t *inputs, SourceFile *files, size_t count, Arena *arena,
                  Error *error) {
  SCOPED(finder_free) Finder finder = {.arena = arena, .output = -1};
  for (size_t i = 0; i < count; i++)
    if (!ARRAY_PUSH(&finder.named.files,
                    ((NamedFile){TEXT(""), files[i].module, .file = files[i].path}), error))
      return false;
  if (!listing_request_read(inputs, arena, &finder.request, error) ||
      !add_mentions(&finder, error) || !list_candidates(&finder, error) ||
      !locate_modules(&finder, error))
    return false;
  step_restart_as("judging the builds");
  for (size_t i = 0; i < finder.groups.count; i++)
    if (!match_group(&finder, &finder.groups.items[i], error))
      return false;
  for (size_t i = 0; i < count; i++)
    if (!load_text(&finder, i, arena, &files[i].text, error))
      return false;
  return true;
}

json_t *sources_task(const json_t *task, Arena *arena, Error *error) {
  SCOPED(finder_free) Finder finder = {.task = task, .arena = arena};
  finder.output = field_open_output(task, O_TRUNC, arena, error);
  return finder.output >= 0 && listing_request_read(task, arena, &finder.request, error) &&
                 step_run(step_id(0, TEXT("sources")), "finding the sources", find_sources, &finder,
                          error)
             ? json_build(error, "{s:i}", "cache_growth", 0)
             : NULL;
}
