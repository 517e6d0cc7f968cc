// YAML remarks. Whatever the quick parser accepts, the general one must read alike.
#include "analysis/read/remark.h"
#include "analysis/read/remark_yaml_parsers.h"
#include "analysis/read/yaml_chunk.h"
#include "tests/fuzz/fuzz.h"

enum { QUICK_ARGUMENTS = 16 };

static bool same_location(RemarkLocation a, RemarkLocation b) {
  return a.present == b.present &&
         (!a.present || (text_equal(a.file, b.file) && a.line == b.line && a.column == b.column));
}

static void require_same(const ParsedRemark *quick, const ParsedRemark *general) {
  const Remark *a = &quick->remark;
  const Remark *b = &general->remark;
  REQUIRE(a->type == b->type && text_equal(a->pass, b->pass) && text_equal(a->name, b->name));
  REQUIRE(text_equal(a->function, b->function) && same_location(a->location, b->location));
  REQUIRE(a->has_hotness == b->has_hotness && (!a->has_hotness || a->hotness == b->hotness));
  REQUIRE(quick->arguments.count == general->arguments.count);
  for (size_t i = 0; i < quick->arguments.count; i++) {
    RemarkArgument x = quick->arguments.items[i];
    RemarkArgument y = general->arguments.items[i];
    REQUIRE(text_equal(x.key, y.key) && text_equal(x.value, y.value));
    REQUIRE(same_location(x.location, y.location));
  }
}

static void parsed_free(ParsedRemark *parsed) {
  array_free(&parsed->arguments);
}

// Gives the size of the remark that the text starts with, or 0 if the quick parser declines it.
static size_t compare_parsers(Text text) {
  SCOPED(parsed_free) ParsedRemark quick = {0};
  SCOPED(parsed_free) ParsedRemark general = {0};
  SCOPED(yaml_scanner_free) YamlScanner scanner = {0};
  Error error = {0};
  REQUIRE(ARRAY_RESERVE(&quick.arguments, QUICK_ARGUMENTS, &error));
  size_t size = remark_yaml_parse_quickly(text, &quick);
  // Dropping the arguments lifts the limit on their number, and changes no other check.
  ParsedRemark dropping = {.drops_arguments = true};
  size_t checked = remark_yaml_parse_quickly(text, &dropping);
  REQUIRE(checked == size || size == 0);
  if (checked && !size) {
    REQUIRE(ARRAY_RESERVE(&quick.arguments, checked / strlen("  - "), &error));
    size = remark_yaml_parse_quickly(text, &quick);
    REQUIRE(checked == size);
  }
  if (size == 0)
    return 0;
  const char *end_marker = (const char *)memrchr(text.data, '\n', size - 1) + 1;
  Text document = yaml_span(text.data, end_marker);
  REQUIRE(!memchr(document.data, '\0', document.size));
  yaml_scanner_start(&scanner, document);
  scanner.at += strlen("---");
  yaml_skip_space(&scanner);
  REQUIRE(remark_yaml_parse(&scanner, &general, &error));
  require_same(&quick, &general);
  return size;
}

// The lowest bits of the text's bytes make all sorts of patterns.
static void compare_chunk_bits(Text text) {
  for (; text.size >= CHUNK_SIZE; text = text_from(text, CHUNK_SIZE)) {
    ChunkMatches matches = (chunk_load(text.data) & 1) == 1;
    REQUIRE(chunk_bits(matches) == chunk_bits_portably(matches));
  }
}

static void run(Text text) {
  compare_chunk_bits(text);
  Error error = {0};
  Input input = {.kind = KIND_YAML_REMARKS, .stream = text, .end = text.size};
  REQUIRE(remark_yaml_read(&input, &fuzz_remark_sink, &error));
  for (size_t size; (size = compare_parsers(text));)
    text = text_from(text, size);
}

FUZZ_TARGET("yaml_remarks", run)
