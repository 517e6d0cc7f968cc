// The functions in an ELF, Mach-O or COFF file. This is a shim over LLVM's C++ API, since the C API
// tells neither a symbol's type nor the file's machine, and exits on a damaged file.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { MACHINE_X86_64, MACHINE_AARCH64, MACHINE_OTHER } Machine;

// Sections of an ELF or COFF object all start at 0. In any other file an address needs no section.
#define NO_SECTION UINT64_MAX

typedef struct {
  uint64_t section;
  uint64_t offset;
} CodeAddress;

typedef struct {
  const char *data; // It is NULL for no name.
  size_t size;
} ObjectName;

typedef struct {
  ObjectName name; // A stripped file has functions that only its unwind tables tell of.
  CodeAddress address;
  const uint8_t *bytes;
  uint64_t size;
  bool may_be_padded; // The file gives no size, so it is the distance to what follows.
} ObjectFunction;

typedef struct {
  Machine machine;
  bool is_linked;
  bool is_windows;
  bool is_amd_gpu;
  const char *triple; // NULL if instructions cannot be told from data, as on 32-bit Arm.
  const char *features;
  const ObjectFunction
      *functions; // In order of address. Of several names for one, only one is kept.
  size_t function_count;
  uint64_t code_bytes; // In all the executable sections, other than the linker's stubs.
  const void *llvm;    // The llvm::object::ObjectFile.
} ObjectFile;

// The bytes must be aligned to 8, and outlast the file. NULL on failure, with the cause in
// `problem`.
ObjectFile *object_file_open(const char *bytes, size_t size, char *problem, size_t room);
void object_file_close(void *file);

// Whether a relocation applies within these bytes. If so, `name` is what it refers to. The slots of
// a linked ELF file's global offset table count too.
bool object_file_relocation(const ObjectFile *file, CodeAddress start, uint64_t size,
                            ObjectName *name);
// The function that starts there, or NULL.
const ObjectFunction *object_file_function_at(const ObjectFile *file, CodeAddress address);
// The code at an address of a linked file, or NULL if there are not `size` bytes of it.
const uint8_t *object_file_code_at(const ObjectFile *file, uint64_t address, uint64_t size);

#ifdef __cplusplus
}
#endif
