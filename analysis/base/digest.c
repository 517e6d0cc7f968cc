#include "analysis/base/digest.h"

#include <openssl/evp.h>

bool digest_parts(const Text *parts, size_t count, Digest *digest, Error *error) {
  EVP_MD_CTX *context = EVP_MD_CTX_new();
  bool done = context && EVP_DigestInit_ex(context, EVP_sha256(), NULL);
  for (size_t i = 0; done && i < count; i++)
    done = EVP_DigestUpdate(context, &parts[i].size, sizeof parts[i].size) &&
           EVP_DigestUpdate(context, parts[i].data, parts[i].size);
  done = done && EVP_DigestFinal_ex(context, digest->bytes, NULL);
  EVP_MD_CTX_free(context);
  return done || FAIL(error, ERROR_INTERNAL, "cannot compute SHA-256");
}

bool digest_bytes(Text bytes, Digest *digest, Error *error) {
  return EVP_Digest(bytes.data, bytes.size, digest->bytes, NULL, EVP_sha256(), NULL) ||
         FAIL(error, ERROR_INTERNAL, "cannot compute SHA-256");
}

DigestHex digest_hex(const Digest *digest) {
  DigestHex hex = {0};
  for (size_t i = 0; i < 2 * sizeof digest->bytes; i++)
    hex.text[i] = "0123456789abcdef"[digest->bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
  return hex;
}
