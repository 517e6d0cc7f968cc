// Tells what a file holds from its first bytes.
#pragma once

#include "analysis/read/input.h"

typedef enum {
  CONTENT_UNKNOWN,
  CONTENT_COMMENTS, // Only comments and blank lines so far; more of the file may tell.
  CONTENT_EMPTY,
  CONTENT_BITCODE, // Plain or wrapped.
  CONTENT_THINLTO_INDEX,
  CONTENT_TEXT_IR,
  CONTENT_YAML_REMARKS,
  CONTENT_BITSTREAM_REMARKS,
  CONTENT_CLANG_BITSTREAM,
  CONTENT_PROFILE,
  CONTENT_SITE_COUNTS, // Or any other text that starts with numbers.
  CONTENT_ELF,
  CONTENT_MACH_O,
  CONTENT_COFF,          // An object, or a linked Windows file.
  CONTENT_REMARK_OBJECT, // A Mach-O file that names a remark file. Only its sections show it.
  CONTENT_UNIVERSAL,     // Apple's files for several architectures.
  CONTENT_TAR,
  CONTENT_AR,
  CONTENT_ZIP,
  CONTENT_COMPRESSED,
  CONTENT_PARQUET,
  CONTENT_THIN_ARCHIVE,
  CONTENT_BYTECODE, // Of LLVM 1.x.
  CONTENT_UTF16,
  CONTENT_WASM,
  CONTENT_OFFLOAD,         // Device code of CUDA, HIP or OpenMP, in one of LLVM's containers.
  CONTENT_FATBIN,          // The same in NVIDIA's.
  CONTENT_FOREIGN_ARCHIVE, // Such as 7z.
  CONTENT_ZEROS,
  CONTENT_LFS_POINTER,
  CONTENT_HTML,
  CONTENT_APPLE_DOUBLE, // The "._NAME" that macOS packs beside a file.
  CONTENT_SYMLINK,      // Only a folder or an archive can say so.
  CONTENT_OBJECT,       // Of any format.
  CONTENT_COUNT
} Content;

#define BITCODE_MAGIC TEXT("BC\xC0\xDE")
#define WRAPPER_MAGIC TEXT("\xDE\xC0\x17\x0B")
#define BUNDLE_MAGIC TEXT("__CLANG_OFFLOAD_BUNDLE__")
#define TEXT_BUNDLE_MAGIC TEXT("; __CLANG_OFFLOAD_BUNDLE____START__")
#define COMPRESSED_BUNDLE_MAGIC TEXT("CCOB")
#define OFFLOAD_BINARY_MAGIC TEXT("\x10\xFF\x10\xAD")

// How much of a file content_of needs at most.
enum { CONTENT_HEAD_SIZE = 256 * 1024 };

Content content_of(Text head);
// The kind of unit that the content gives by itself, or KIND_COUNT.
InputKind content_kind(Content content);
// The reverse.
Content kind_content(InputKind kind);
// For the column `kind` of a job's inputs.
const char *content_name(Content content);
// Whether it is none of the kinds that a compiler writes, as what a failed copy leaves.
bool content_is_meaningless(Content content);
// For a user whose file no analysis reads: what it is, and what to do.
const char *content_advice(Content content);

static inline bool content_is_object(Content content) {
  return content == CONTENT_ELF || content == CONTENT_MACH_O || content == CONTENT_COFF ||
         content == CONTENT_WASM;
}

static inline bool content_is_archive(Content content) {
  return content == CONTENT_TAR || content == CONTENT_AR || content == CONTENT_ZIP;
}

static inline bool content_is_container(Content content) {
  return content_is_archive(content) || content == CONTENT_COMPRESSED ||
         content == CONTENT_UNIVERSAL || content == CONTENT_OFFLOAD || content == CONTENT_PARQUET;
}
