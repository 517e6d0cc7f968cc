#include "analysis/stats/ir/export_files.h"

#include "analysis/read/dataset.h"
#include "analysis/stats/ir/tar.h"
#include "analysis/table/format.h"
#include "analysis/table/parquet_writer.h"

#include <inttypes.h>
#include <stdio.h>

static const Column columns[EXPORT_WIDTH] = {{.name = "project"},
                                             {.name = "module"},
                                             {.name = "function"},
                                             {.name = "language"},
                                             {.name = "license_expression"},
                                             {.name = "package_source"},
                                             {.name = "content"}};

struct Packer {
  Finishing *finishing;
  bool is_text;
  ParquetWriter *parquet; // Or else the rest are used.
  Tar *tar;
  uint64_t count;
  Buffer description;
  Buffer licenses;
  Buffer origins;
  Buffer scratch;
};

static void release(void *resource) {
  Packer *packer = resource;
  tar_free(&packer->tar);
  buffer_free(&packer->description);
  buffer_free(&packer->licenses);
  buffer_free(&packer->origins);
  buffer_free(&packer->scratch);
}

Packer *packer_new(Finishing *finishing, bool as_parquet, bool is_text, Error *error) {
  Packer *packer = ARENA_NEW(finishing->arena, Packer, 1, error);
  if (!packer || !arena_adopt(finishing->arena, packer, release, error))
    return NULL;
  *packer = (Packer){finishing, .is_text = is_text};
  if (!as_parquet) {
    buffer_append(&packer->description, TEXT("{\"has_thinlto\": false, \"modules\": ["));
    buffer_append(&packer->licenses, TEXT("{"));
    buffer_append(&packer->origins,
                  TEXT("file,project,module,function,language,license,package\n"));
    return tar_start(finishing, "export.tar", &packer->tar, error) ? packer : NULL;
  }
  packer->parquet =
      parquet_writer_new((Schema)SCHEMA_OF(columns), is_text ? NULL : &columns[EXPORT_CONTENT],
                         finishing->arena, error);
  return packer->parquet && finish_as_file(finishing, "application/vnd.apache.parquet",
                                           "export.parquet", error)
             ? packer
             : NULL;
}

static bool flush_parquet(Packer *packer, Error *error) {
  finish_bytes(packer->finishing, buffer_text(&packer->scratch));
  packer->scratch.size = 0;
  return buffer_check(&packer->scratch, error);
}

static void put_json(Packer *packer, Value value) {
  if (value.is_null)
    buffer_append(&packer->licenses, TEXT("null"));
  else
    format_json_text(&packer->licenses, value.text, &packer->scratch);
}

// The names are numbers, since a module's own may be any bytes, and need not be unique.
static bool add_to_tar(Packer *packer, const Value *module, Error *error) {
  char stem[sizeof "18446744073709551615"];
  char path[sizeof stem + sizeof "./.bc"];
  const char *comma = packer->count ? "," : "";
  (void)snprintf(stem, sizeof stem, "%08" PRIu64, packer->count++);
  (void)snprintf(path, sizeof path, "./%s.%s", stem, packer->is_text ? "ll" : "bc");
  buffer_printf(&packer->description, "%s\n\"%s\"", comma, stem);
  buffer_printf(&packer->licenses, "%s\n\"%s\": [", comma, stem);
  put_json(packer, module[EXPORT_LICENSE]);
  buffer_append(&packer->licenses, TEXT(", null, [], "));
  put_json(packer, module[EXPORT_PACKAGE]);
  buffer_append_byte(&packer->licenses, ']');
  buffer_append(&packer->origins, text_of(path + strlen("./")));
  for (size_t i = 0; i < EXPORT_CONTENT; i++) {
    buffer_append_byte(&packer->origins, ',');
    if (!module[i].is_null)
      format_csv_text(&packer->origins, module[i].text, true, &packer->scratch);
  }
  buffer_append_byte(&packer->origins, '\n');
  return tar_add(packer->tar, path, module[EXPORT_CONTENT].text, error);
}

bool packer_add(Packer *packer, const Value *module, Error *error) {
  if (!packer->parquet)
    return add_to_tar(packer, module, error);
  parquet_write_row(packer->parquet, module, &packer->scratch);
  return flush_parquet(packer, error);
}

static bool add_list(Packer *packer, const char *path, Buffer *list, Text ending, Error *error) {
  buffer_append(list, ending);
  return buffer_check(list, error) && tar_add(packer->tar, path, buffer_text(list), error);
}

// A description can list only bitcode.
bool packer_end(Packer *packer, Error *error) {
  if (packer->parquet) {
    parquet_write_end(packer->parquet, &packer->scratch);
    return flush_parquet(packer, error);
  }
  return (packer->is_text ||
          add_list(packer, "./" DESCRIPTION_NAME, &packer->description, TEXT("\n]}\n"), error)) &&
         add_list(packer, "./" LICENSES_NAME, &packer->licenses, TEXT("\n}\n"), error) &&
         add_list(packer, "./origins.csv", &packer->origins, TEXT(""), error) &&
         tar_end(packer->tar, error);
}
