// The files that describe a folder of modules in the layout of llvm-ir-dataset-utils.
#pragma once

#define DESCRIPTION_NAME "corpus_description.json"
// Of a package as it was built.
#define MANIFEST_NAME "build_manifest.json"
// Of modules that were exported from several: {MODULE: [LICENCE, ITS SOURCE, ITS FILES, PACKAGE]}.
#define LICENSES_NAME "license_info.json"
