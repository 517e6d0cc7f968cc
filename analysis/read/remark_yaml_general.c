// Parses a remark in any YAML layout, and says what is wrong with a damaged one. A YAML library
// cannot do this, since LLVM writes what is not YAML: a bare comma within braces, a block whose
// first line is indented further than the rest, and bytes that are not UTF-8.
#include "analysis/read/remark_yaml_parsers.h"
#include "analysis/read/yaml_scanner.h"

// Steps through YAML mappings and sequences, in block or flow style. After each entry that a step
// finds, the caller reads its value as a scalar or opens it as another collection.

typedef enum { YAML_ENTRY, YAML_END, YAML_FAILED } YamlFound;

// The parent of a document's top node.
#define YAML_ROOT ((YamlCollection){.indent = -1})

// No line is indented this far, so a block collection with it has no entries.
static const ptrdiff_t empty_indent = PTRDIFF_MAX;

static YamlCollection open_collection(YamlScanner *scanner, const YamlCollection *parent,
                                      bool is_sequence) {
  YamlCollection opened = {.is_sequence = is_sequence, .indent = empty_indent};
  yaml_skip_space(scanner);
  if (yaml_peek(scanner, 0) == (is_sequence ? '[' : '{')) {
    scanner->at++;
    opened.flow = true;
    return opened;
  }
  // A sequence may be level with its key, and a mapping may share the line of its dash.
  bool inside = yaml_column(scanner) + is_sequence > parent->indent;
  bool well_placed = scanner->at == scanner->first_token || parent->is_sequence;
  if (!parent->flow && inside && well_placed)
    opened.indent = yaml_column(scanner);
  else
    opened.started = true;
  return opened;
}

// A value that is left out opens as an empty collection. One of another kind fails its first step.
static YamlCollection yaml_open_mapping(YamlScanner *scanner, const YamlCollection *parent) {
  return open_collection(scanner, parent, false);
}

static YamlCollection yaml_open_sequence(YamlScanner *scanner, const YamlCollection *parent) {
  return open_collection(scanner, parent, true);
}

static YamlFound fail_on_text(const YamlScanner *scanner, const char *problem, Error *error) {
  Text found = yaml_trim_end(yaml_span(scanner->at, yaml_line_end(scanner->at, scanner->end)));
  error_set(error, ERROR_BAD_REMARKS, "%s '%.*s'", problem, TEXT_ARGS(found));
  return YAML_FAILED;
}

static YamlFound next_flow_entry(YamlScanner *scanner, const YamlCollection *collection,
                                 Error *error) {
  char closing = collection->is_sequence ? ']' : '}';
  bool separated = !collection->started;
  if (!separated && yaml_peek(scanner, 0) == ',') {
    scanner->at++;
    yaml_skip_space(scanner);
    separated = true;
  }
  if (scanner->at == scanner->end) {
    error_set(error, ERROR_BAD_REMARKS, "the remark ends before its '%c'", closing);
    return YAML_FAILED;
  }
  if (*scanner->at == closing) {
    scanner->at++;
    return YAML_END;
  }
  return separated ? YAML_ENTRY : fail_on_text(scanner, "expected a comma, found", error);
}

static YamlFound next_block_entry(YamlScanner *scanner, const YamlCollection *collection,
                                  Error *error) {
  if (scanner->at == scanner->end)
    return YAML_END;
  if (collection->started && scanner->at != scanner->first_token)
    return fail_on_text(scanner, "unexpected text", error);
  if (yaml_column(scanner) > collection->indent)
    return fail_on_text(scanner, "too much indentation before", error);
  return yaml_column(scanner) == collection->indent ? YAML_ENTRY : YAML_END;
}

static YamlFound next_entry(YamlScanner *scanner, YamlCollection *collection, Error *error) {
  yaml_skip_space(scanner);
  YamlFound found = collection->flow ? next_flow_entry(scanner, collection, error)
                                     : next_block_entry(scanner, collection, error);
  collection->started = true;
  return found;
}

static YamlFound yaml_next_key(YamlScanner *scanner, YamlCollection *mapping, Text *key,
                               Error *error) {
  YamlFound found = next_entry(scanner, mapping, error);
  if (found != YAML_ENTRY)
    return found;
  if (yaml_at_indicator(scanner, '-'))
    return fail_on_text(scanner, "expected a key, found", error);
  return yaml_read_key(scanner, key, error) ? YAML_ENTRY : YAML_FAILED;
}

static YamlFound yaml_next_item(YamlScanner *scanner, YamlCollection *sequence, Error *error) {
  YamlFound found = next_entry(scanner, sequence, error);
  if (found != YAML_ENTRY || sequence->flow)
    return found;
  if (!yaml_at_indicator(scanner, '-'))
    return YAML_END;
  scanner->at++;
  return YAML_ENTRY;
}

// Fails unless only white space and comments are left.
static bool yaml_expect_end(YamlScanner *scanner, Error *error) {
  yaml_skip_space(scanner);
  if (scanner->at == scanner->end)
    return true;
  fail_on_text(scanner, "unexpected text", error);
  return false;
}

// ---- Remarks

// The keys that a mapping may have, each at most once.
typedef struct {
  const char *owner;
  const char *names[7]; // Up to a NULL, with the required ones first.
  unsigned required;
} Fields;

enum { FIELD_PASS, FIELD_NAME, FIELD_FUNCTION, FIELD_LOCATION, FIELD_HOTNESS, FIELD_ARGUMENTS };
static const Fields remark_fields = {
    "the remark", {"Pass", "Name", "Function", "DebugLoc", "Hotness", "Args"}, 3};

enum { FIELD_FILE, FIELD_LINE, FIELD_COLUMN };
static const Fields location_fields = {"a DebugLoc", {"File", "Line", "Column"}, 3};

typedef struct {
  const Fields *fields;
  const char *start;
  YamlCollection mapping;
  unsigned seen; // A bit for each field.
  unsigned field;
} Record;

static Record open_record(YamlScanner *scanner, const YamlCollection *parent,
                          const Fields *fields) {
  Record record = {.fields = fields, .start = scanner->at};
  record.mapping = yaml_open_mapping(scanner, parent);
  return record;
}

static bool note_field(Record *record, Text key, Error *error) {
  const Fields *fields = record->fields;
  unsigned field = 0;
  while (fields->names[field] && !text_is(key, fields->names[field]))
    field++;
  if (!fields->names[field])
    return YAML_FAIL(error, "%s has the unknown key '%.*s'", fields->owner, TEXT_ARGS(key));
  if (record->seen >> field & 1)
    return YAML_FAIL(error, "%s has a second %s", fields->owner, fields->names[field]);
  record->seen |= 1U << field;
  record->field = field;
  return true;
}

static bool check_required(YamlScanner *scanner, const Record *record, Error *error) {
  for (unsigned field = 0; field < record->fields->required; field++) {
    if (!(record->seen >> field & 1)) {
      scanner->at = record->start;
      return YAML_FAIL(error, "%s has no %s", record->fields->owner, record->fields->names[field]);
    }
  }
  return true;
}

static YamlFound next_field(YamlScanner *scanner, Record *record, Error *error) {
  Text key;
  YamlFound found = yaml_next_key(scanner, &record->mapping, &key, error);
  if ((found == YAML_ENTRY && !note_field(record, key, error)) ||
      (found == YAML_END && !check_required(scanner, record, error)))
    return YAML_FAILED;
  return found;
}

static bool read_number(YamlScanner *scanner, const Record *record, uint64_t *number,
                        Error *error) {
  const char *start = scanner->at;
  Text text;
  if (!yaml_read_scalar(scanner, &record->mapping, &text, error))
    return false;
  if (text_to_unsigned(text, number))
    return true;
  scanner->at = start;
  return YAML_FAIL(error, "%s is '%.*s', which is no unsigned 64-bit number",
                   record->fields->names[record->field], TEXT_ARGS(text));
}

static bool read_location(YamlScanner *scanner, const YamlCollection *parent,
                          RemarkLocation *location, Error *error) {
  Record record = open_record(scanner, parent, &location_fields);
  YamlFound found;
  while ((found = next_field(scanner, &record, error)) == YAML_ENTRY) {
    uint64_t *number = record.field == FIELD_LINE ? &location->line : &location->column;
    if (record.field == FIELD_FILE
            ? !yaml_read_scalar(scanner, &record.mapping, &location->file, error)
            : !read_number(scanner, &record, number, error))
      return false;
  }
  location->present = true;
  return found == YAML_END;
}

static bool read_argument_entry(YamlScanner *scanner, const YamlCollection *mapping, Text key,
                                RemarkArgument *argument, Error *error) {
  if (text_is(key, "DebugLoc")) {
    if (argument->location.present)
      return YAML_FAIL(error, "an argument has a second DebugLoc");
    return read_location(scanner, mapping, &argument->location, error);
  }
  if (argument->key.data)
    return YAML_FAIL(error, "an argument has a second key, '%.*s'", TEXT_ARGS(key));
  argument->key = key;
  return yaml_read_scalar(scanner, mapping, &argument->value, error);
}

static bool read_argument(YamlScanner *scanner, const YamlCollection *parent,
                          RemarkArgument *argument, Error *error) {
  const char *start = scanner->at;
  YamlCollection mapping = yaml_open_mapping(scanner, parent);
  Text key = TEXT("");
  YamlFound found;
  while ((found = yaml_next_key(scanner, &mapping, &key, error)) == YAML_ENTRY)
    if (!read_argument_entry(scanner, &mapping, key, argument, error))
      return false;
  if (found == YAML_END && !argument->key.data) {
    scanner->at = start;
    return YAML_FAIL(error, "an argument has no key");
  }
  return found == YAML_END;
}

static bool read_arguments(YamlScanner *scanner, const YamlCollection *parent, ParsedRemark *parsed,
                           Error *error) {
  YamlCollection sequence = yaml_open_sequence(scanner, parent);
  YamlFound found;
  while ((found = yaml_next_item(scanner, &sequence, error)) == YAML_ENTRY) {
    RemarkArgument argument = {0};
    if (!read_argument(scanner, &sequence, &argument, error) ||
        !ARRAY_PUSH(&parsed->arguments, argument, error))
      return false;
  }
  return found == YAML_END;
}

static bool read_field(YamlScanner *scanner, const Record *record, ParsedRemark *parsed,
                       Error *error) {
  Remark *remark = &parsed->remark;
  switch (record->field) {
  case FIELD_PASS:
    return yaml_read_scalar(scanner, &record->mapping, &remark->pass, error);
  case FIELD_NAME:
    return yaml_read_scalar(scanner, &record->mapping, &remark->name, error);
  case FIELD_FUNCTION:
    return yaml_read_scalar(scanner, &record->mapping, &remark->function, error);
  case FIELD_LOCATION:
    return read_location(scanner, &record->mapping, &remark->location, error);
  case FIELD_HOTNESS:
    remark->has_hotness = true;
    return read_number(scanner, record, &remark->hotness, error);
  default:
    return read_arguments(scanner, &record->mapping, parsed, error);
  }
}

static bool read_tag(YamlScanner *scanner, RemarkType *type, Error *error) {
  const char *begin = scanner->at;
  while (!yaml_is_space(yaml_peek(scanner, 0)))
    scanner->at++;
  Text word = yaml_span(begin, scanner->at);
  Text tag = word;
  *type = text_consume(&tag, TEXT("!")) ? remark_type_tagged(tag) : REMARK_UNKNOWN;
  return *type != REMARK_UNKNOWN ||
         YAML_FAIL(error, "expected a remark's tag such as !Passed, found '%.*s'", TEXT_ARGS(word));
}

bool remark_yaml_parse(YamlScanner *scanner, ParsedRemark *parsed, Error *error) {
  parsed->remark = (Remark){0};
  parsed->arguments.count = 0;
  if (!read_tag(scanner, &parsed->remark.type, error))
    return false;
  Record record = open_record(scanner, &YAML_ROOT, &remark_fields);
  YamlFound found;
  while ((found = next_field(scanner, &record, error)) == YAML_ENTRY)
    if (!read_field(scanner, &record, parsed, error))
      return false;
  return found == YAML_END && yaml_expect_end(scanner, error);
}
