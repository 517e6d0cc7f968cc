// Parses a remark in any YAML layout, and says what is wrong with a damaged one.
#include "analysis/read/remark_yaml_parsers.h"
#include "analysis/read/yaml_collection.h"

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
  Text key;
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
