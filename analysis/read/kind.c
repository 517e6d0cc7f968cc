#include "analysis/read/kind.h"

#include "analysis/read/profile.h"
#include "analysis/read/site_counts.h"

#include <ctype.h>

#define MAGIC(literal, content) {TEXT_INITIALIZER(literal), content}

static const struct {
  Text magic;
  Content content;
} magics[] = {
    MAGIC("BC\xC0\xDE", CONTENT_BITCODE),
    MAGIC("\xDE\xC0\x17\x0B", CONTENT_BITCODE),
    MAGIC("\177ELF", CONTENT_ELF),
    MAGIC("\xCF\xFA\xED\xFE", CONTENT_MACH_O),
    MAGIC("\xCE\xFA\xED\xFE", CONTENT_MACH_O),
    MAGIC("!<arch>\n", CONTENT_AR),
    MAGIC("!<thin>\n", CONTENT_THIN_ARCHIVE),
    MAGIC("PAR1\x15", CONTENT_PARQUET), // The header of a page, or else the footer, comes next.
    MAGIC("PK\x03\x04", CONTENT_ZIP),
    MAGIC("PK\x05\x06", CONTENT_ZIP),
    MAGIC("\x1F\x8B\x08", CONTENT_COMPRESSED),
    MAGIC("\x28\xB5\x2F\xFD", CONTENT_COMPRESSED),
    MAGIC("\x50\x2A\x4D\x18", CONTENT_COMPRESSED), // pzstd starts with a skippable frame.
    MAGIC("\3757zXZ\0", CONTENT_COMPRESSED),
    MAGIC("\0asm\x01\0\0\0", CONTENT_WASM),
    MAGIC("\x50\xED\x55\xBA", CONTENT_FATBIN),
    MAGIC("7z\xBC\xAF\x27\x1C", CONTENT_FOREIGN_ARCHIVE),
    MAGIC("Rar!\x1A\x07", CONTENT_FOREIGN_ARCHIVE),
    MAGIC("xar!\0", CONTENT_FOREIGN_ARCHIVE),
    MAGIC("LZIP\x01", CONTENT_FOREIGN_ARCHIVE),
    MAGIC("<bigaf>\n", CONTENT_FOREIGN_ARCHIVE),        // AIX's ar.
    MAGIC("\x04\x22\x4D\x18", CONTENT_FOREIGN_ARCHIVE), // lz4.
    MAGIC("\xED\xAB\xEE\xDB", CONTENT_FOREIGN_ARCHIVE), // rpm.
    MAGIC("\xCA\xFE\xBA\xBF", CONTENT_FOREIGN_ARCHIVE), // A universal file past 4 GiB.
    MAGIC("\0\x05\x16\x07", CONTENT_APPLE_DOUBLE),
    MAGIC("version https://git-lfs.", CONTENT_LFS_POINTER),
    MAGIC("\xFF\xFE", CONTENT_UTF16),
    MAGIC("\xFE\xFF", CONTENT_UTF16),
};

static bool has_at(Text head, size_t offset, Text bytes) {
  return text_starts_with(text_from(head, offset), bytes);
}

// These magic numbers are letters, which text may start with too. A bitstream goes on with a block
// header, which starts with the byte 1 or is padded with NULs, unless the file was cut there.
static bool is_bitstream(Text head, Text magic) {
  Text block_header = text_slice(head, magic.size, magic.size + 4);
  return has_at(head, 0, magic) && (block_header.size == 0 || block_header.data[0] == 1 ||
                                    text_contains(block_header, TEXT("\0")));
}

// An index has no identification block. Its module block starts with the version record, and goes
// on with the table of module paths (a combined index) or an abbreviation (-fthin-link-bitcode),
// where a module with IR has a block info block.
static bool is_thinlto_index(Text head) {
  return has_at(head, 0, TEXT("BC\xC0\xDE\x21\x0C\0\0")) &&
         (has_at(head, 12, TEXT("\x0B\x02\x21\x13")) || has_at(head, 12, TEXT("\x0B\x02\x41")));
}

// The oldest tar format has no magic number, but every format has the header's checksum.
static bool has_tar_checksum(Text head) {
  enum { HEADER = 512, FIELD = 148, FIELD_END = 156 };
  if (head.size < HEADER)
    return false;
  Text field = text_trim(text_slice(head, FIELD, FIELD_END));
  unsigned stated = 0;
  for (size_t i = 0; i < field.size && field.data[i] >= '0' && field.data[i] <= '7'; i++)
    stated = stated * 8 + (unsigned)(field.data[i] - '0');
  if (stated == 0 || !memchr(head.data, '\0', HEADER))
    return false;
  unsigned sum = 0;
  for (size_t i = 0; i < HEADER; i++)
    sum += i >= FIELD && i < FIELD_END ? ' ' : (unsigned char)head.data[i];
  return sum == stated;
}

// A COFF object has no magic number. It starts with its machine, and has no optional header.
static bool is_coff(Text head) {
  enum { OPTIONAL_HEADER_SIZE = 16, SIGNATURE_POINTER = 0x3C };
  if (has_at(head, 0, TEXT("MZ")) && head.size > SIGNATURE_POINTER + 1) {
    const unsigned char *pointer = (const unsigned char *)head.data + SIGNATURE_POINTER;
    return has_at(head, pointer[0] | (size_t)pointer[1] << 8, TEXT("PE\0\0"));
  }
  bool has_machine = has_at(head, 0, TEXT("\x64\x86")) || has_at(head, 0, TEXT("\x64\xAA")) ||
                     has_at(head, 0, TEXT("\x4C\x01")) || has_at(head, 0, TEXT("\xC4\x01")) ||
                     has_at(head, 0, TEXT("\x41\xA6"));
  bool is_big =
      has_at(head, 0, TEXT("\0\0\xFF\xFF\x02\0")) && has_at(head, 12, TEXT("\xC7\xA1\xBA\xD1"));
  return is_big || (has_machine && has_at(head, OPTIONAL_HEADER_SIZE, TEXT("\0\0")));
}

static bool is_one_of(Text word, const char *words) {
  Text rest = text_of(words);
  for (Text candidate; text_next(&rest, ' ', &candidate);)
    if (text_equal(word, candidate))
      return true;
  return false;
}

static Text first_word(Text text) {
  size_t size = 0;
  while (size < text.size && (isalpha((unsigned char)text.data[size]) || text.data[size] == '_'))
    size++;
  return text_slice(text, 0, size);
}

// Whether the line defines a global, a type, a comdat or metadata. Scripts have such sigils too.
static bool is_ir_definition(Text line) {
  const char *equals = memchr(line.data, '=', line.size);
  if (!equals)
    return false;
  Text value = text_trim(text_from(line, (size_t)(equals - line.data) + 1));
  switch (line.data[0]) {
  case '@':
    return is_one_of(first_word(value),
                     "global constant alias ifunc private internal external weak weak_odr linkonce "
                     "linkonce_odr common appending extern_weak available_externally dso_local "
                     "dso_preemptable default hidden protected dllimport dllexport thread_local "
                     "unnamed_addr local_unnamed_addr addrspace externally_initialized");
  case '%':
    return text_is(first_word(value), "type");
  case '$':
    return text_is(first_word(value), "comdat");
  case '!':
    return text_starts_with(value, TEXT("!")) || text_is(first_word(value), "distinct");
  default:
    return false;
  }
}

static bool is_ir_line(Text line) {
  Text word = first_word(line);
  Text rest = text_trim(text_from(line, word.size));
  if (is_one_of(word, "define declare"))
    return text_contains(rest, TEXT("@")) && text_contains(rest, TEXT("(")) &&
           !text_starts_with(rest, TEXT("-"));
  if (text_is(word, "target"))
    return is_one_of(first_word(rest), "datalayout triple");
  if (text_is(word, "module"))
    return text_is(first_word(rest), "asm");
  if (text_is(word, "attributes"))
    return text_starts_with(rest, TEXT("#"));
  if (text_is(word, "source_filename"))
    return text_starts_with(rest, TEXT("="));
  return is_ir_definition(line);
}

// Other tools tag their YAML documents too, so a tag that is new to us needs a remark's key.
static bool is_remark_start(Text line, Text rest) {
  if (!text_consume(&line, TEXT("---")))
    return false;
  line = text_trim(line);
  return text_consume(&line, TEXT("!")) &&
         (is_one_of(first_word(line),
                    "Passed Missed Analysis AnalysisFPCommute AnalysisAliasing Failure") ||
          text_starts_with(text_trim(rest), TEXT("Pass:")));
}

static bool is_web_page(Text line) {
  static const char *const starts[] = {"<!doctype html", "<html", "<head", "<body"};
  for (size_t i = 0; i < COUNT_OF(starts); i++)
    if (text_equal_in_any_case(text_slice(line, 0, strlen(starts[i])), text_of(starts[i])))
      return true;
  return false;
}

static bool is_offload(Text head) {
  // The compressed bundle's magic is letters, but its version is no text.
  return has_at(head, 0, BUNDLE_MAGIC) || has_at(head, 0, OFFLOAD_BINARY_MAGIC) ||
         (has_at(head, 0, COMPRESSED_BUNDLE_MAGIC) && has_at(head, 5, TEXT("\0")));
}

static Content text_content(Text head) {
  Text rest = text_without_bom(head);
  for (Text line; text_next(&rest, '\n', &line);) {
    line = text_trim(line);
    if (text_starts_with(line, TEXT("; ModuleID = ")))
      return CONTENT_TEXT_IR;
    if (text_starts_with(line, TEXT_BUNDLE_MAGIC))
      return CONTENT_OFFLOAD;
    if (line.size == 0 || line.data[0] == ';' || line.data[0] == '#' ||
        text_starts_with(line, TEXT("%YAML")))
      continue;
    if (is_remark_start(line, rest))
      return CONTENT_YAML_REMARKS;
    if (is_ir_line(line))
      return CONTENT_TEXT_IR;
    if (is_web_page(line))
      return CONTENT_HTML;
    if (may_be_site_counts(head))
      return CONTENT_SITE_COUNTS;
    // The end of the head may have cut the line short.
    return rest.size == 0 ? CONTENT_COMMENTS : CONTENT_UNKNOWN;
  }
  return CONTENT_COMMENTS;
}

static bool is_bytecode(Text head) {
  if (has_at(head, 0, TEXT("llvm\x01\0\0\0")))
    return true;
  // The compressed form has a digit for the method, and then binary data.
  return has_at(head, 0, TEXT("llvc")) && head.size > 4 && head.data[4] >= '0' &&
         head.data[4] <= '2';
}

Content content_of(Text head) {
  if (head.size == 0)
    return CONTENT_EMPTY;
  if (is_profile(head))
    return CONTENT_PROFILE;
  if (is_thinlto_index(head))
    return CONTENT_THINLTO_INDEX;
  if (is_bitstream(head, TEXT("RMRK")))
    return CONTENT_BITSTREAM_REMARKS;
  if (is_bitstream(head, TEXT("CPCH")) || is_bitstream(head, TEXT("DIAG")))
    return CONTENT_CLANG_BITSTREAM;
  for (size_t i = 0; i < COUNT_OF(magics); i++)
    if (text_starts_with(head, magics[i].magic))
      return magics[i].content;
  if (has_at(head, 257, TEXT("ustar\0")) || has_at(head, 257, TEXT("ustar  \0")) ||
      has_tar_checksum(head))
    return CONTENT_TAR;
  if (has_at(head, 0, TEXT("BZh")) &&
      (has_at(head, 4, TEXT("1AY&SY")) || has_at(head, 4, TEXT("\x17\x72\x45\x38\x50\x90"))))
    return CONTENT_COMPRESSED;
  // Java's classes share the magic number, and have a version of 45 or more in the count's place.
  if (has_at(head, 0, TEXT("\xCA\xFE\xBA\xBE\0\0\0")) && head.size > 7 &&
      (unsigned char)head.data[7] < 45)
    return CONTENT_UNIVERSAL;
  if (is_coff(head))
    return CONTENT_COFF;
  if (is_offload(head))
    return CONTENT_OFFLOAD;
  if (has_at(head, 0, TEXT("\0\0\0\0")))
    return CONTENT_ZEROS;
  return is_bytecode(head) ? CONTENT_BYTECODE : text_content(head);
}

static const Content content_of_kind[KIND_COUNT] = {
    [KIND_BITCODE] = CONTENT_BITCODE,
    [KIND_TEXT_IR] = CONTENT_TEXT_IR,
    [KIND_THINLTO_INDEX] = CONTENT_THINLTO_INDEX,
    [KIND_OTHER_BITSTREAM] = CONTENT_CLANG_BITSTREAM,
    [KIND_YAML_REMARKS] = CONTENT_YAML_REMARKS,
    [KIND_BITSTREAM_REMARKS] = CONTENT_BITSTREAM_REMARKS,
    [KIND_EMPTY] = CONTENT_EMPTY,
    [KIND_PROFILE] = CONTENT_PROFILE,
    [KIND_SITE_COUNTS] = CONTENT_SITE_COUNTS,
    [KIND_OBJECT] = CONTENT_OBJECT,
};

InputKind content_kind(Content content) {
  InputKind kind = 0;
  while (kind < KIND_COUNT && content_of_kind[kind] != content)
    kind++;
  return kind;
}

Content kind_content(InputKind kind) {
  return content_of_kind[kind];
}

const char *content_name(Content content) {
  static const char *const names[CONTENT_COUNT] = {
      [CONTENT_EMPTY] = "empty",
      [CONTENT_BITCODE] = "bitcode",
      [CONTENT_THINLTO_INDEX] = "thinlto_index",
      [CONTENT_TEXT_IR] = "text_ir",
      [CONTENT_YAML_REMARKS] = "yaml_remarks",
      [CONTENT_BITSTREAM_REMARKS] = "bitstream_remarks",
      [CONTENT_CLANG_BITSTREAM] = "clang_bitstream",
      [CONTENT_PROFILE] = "profile",
      [CONTENT_SITE_COUNTS] = "numbers",
      [CONTENT_REMARK_OBJECT] = "object",
      [CONTENT_OBJECT] = "object",
      [CONTENT_OFFLOAD] = "offload",
      [CONTENT_FATBIN] = "offload",
      [CONTENT_THIN_ARCHIVE] = "archive",
      [CONTENT_FOREIGN_ARCHIVE] = "archive",
      [CONTENT_PARQUET] = "parquet",
      [CONTENT_SYMLINK] = "symlink",
  };
  if (content_is_object(content))
    return names[CONTENT_OBJECT];
  return names[content] ? names[content] : "other";
}

bool content_is_meaningless(Content content) {
  return content == CONTENT_UNKNOWN || content == CONTENT_COMMENTS || content == CONTENT_EMPTY ||
         content == CONTENT_SITE_COUNTS || content == CONTENT_UTF16 || content == CONTENT_ZEROS ||
         content == CONTENT_LFS_POINTER || content == CONTENT_HTML || content == CONTENT_BYTECODE;
}

static const char *const advice[CONTENT_COUNT] = {
    [CONTENT_UNKNOWN] =
        "the file is not LLVM bitcode, textual IR, optimization remarks, a profile, an "
        "object or an archive; send what clang -emit-llvm, -fsave-optimization-record or an "
        "instrumented program writes",
    [CONTENT_EMPTY] = "the file is empty; check the step that wrote it",
    [CONTENT_BITCODE] =
        "the file is LLVM bitcode, which no requested analysis reads; ask for a type such as "
        "properties, or send the remarks that -fsave-optimization-record writes, or the profile "
        "of an instrumented run",
    [CONTENT_THINLTO_INDEX] =
        "the file is a ThinLTO index, which holds no IR; send the modules that it lists, or ask "
        "for bitstream_blocks",
    [CONTENT_TEXT_IR] =
        "the file is textual IR, which no requested analysis reads; ask for a type such as "
        "properties, or make bitcode of it with llvm-as",
    [CONTENT_YAML_REMARKS] =
        "the file holds optimization remarks, which no requested analysis reads; ask for a type "
        "such as remark_count",
    [CONTENT_CLANG_BITSTREAM] =
        "the file is a precompiled header or diagnostics from Clang, and holds no IR; ask for "
        "bitstream_blocks or bitstream_records",
    [CONTENT_PROFILE] =
        "the file is the profile of a run, which no requested analysis reads; ask for a type "
        "such as bytes_flops",
    [CONTENT_SITE_COUNTS] =
        "the file holds lines of numbers, which no requested analysis reads; if it is a counts "
        "file, ask for allocation_sites",
    [CONTENT_OBJECT] =
        "the file is an object with no bitcode; compile with -emit-llvm, -flto or "
        "-fembed-bitcode=all, or for remarks with -fsave-optimization-record, or ask for "
        "machine_code",
    [CONTENT_WASM] =
        "the file is WebAssembly, whose machine code is not read; for its bitcode, compile with "
        "-emit-llvm, -flto or -fembed-bitcode=all, and ask for a type such as properties",
    [CONTENT_OFFLOAD] =
        "the file holds device code, which no requested analysis reads; ask for a type such as "
        "properties",
    [CONTENT_PARQUET] =
        "the file is Parquet, of which only modules are read; ask for a type such as modules",
    [CONTENT_FATBIN] =
        "the file is NVIDIA's fatbin, which is not read; compile with --offload-device-only "
        "-emit-llvm",
    [CONTENT_FOREIGN_ARCHIVE] =
        "the file is an archive in a format that is not read; pack its members with tar or zip",
    [CONTENT_ZEROS] =
        "the file is zeroed, at least at its start, as a crash or a full disk leaves one; build "
        "or copy it again",
    [CONTENT_LFS_POINTER] = "the file is a Git LFS pointer; run git lfs pull",
    [CONTENT_HTML] =
        "the file is an HTML page, as a failed download leaves one; fetch it again, with curl "
        "--fail",
    [CONTENT_SYMLINK] =
        "it is a symlink, which an archive holds without its target; pack with tar -h",
    [CONTENT_REMARK_OBJECT] =
        "the file is an object whose remarks are in a file of their own; send it with the "
        ".opt.bitstream file that the compiler wrote, under that file's name",
    [CONTENT_THIN_ARCHIVE] =
        "the file is a thin archive, which only names its members; send the members",
    [CONTENT_BYTECODE] =
        "the file is LLVM 1.x bytecode, which no LLVM since 2.0 reads; compile its source again",
    [CONTENT_UTF16] = "the file is UTF-16 text; convert it with iconv -f UTF-16 -t UTF-8",
};

const char *content_advice(Content content) {
  if (content == CONTENT_BITSTREAM_REMARKS)
    return advice[CONTENT_YAML_REMARKS];
  if (advice[content])
    return advice[content];
  return advice[content_is_object(content) ? CONTENT_OBJECT : CONTENT_UNKNOWN];
}
