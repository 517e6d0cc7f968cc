#include "analysis/stats/bitstream/module_hash.h"

#include <openssl/evp.h>

enum { MODULE_HASH = 17, HASH_WORDS = 5 };

static void context_free(EVP_MD_CTX **context) {
  EVP_MD_CTX_free(*context);
}

bool is_module_hash(const Bitstream *cursor, const BitstreamRecord *record) {
  return cursor->type == STREAM_BITCODE && cursor->block.id == BLOCK_MODULE &&
         record->code == MODULE_HASH;
}

bool module_hash_check(const Bitstream *cursor, const BitstreamRecord *record, size_t block_start,
                       Text names, HashVerdict *verdict, Error *error) {
  *verdict = HASH_INVALID;
  if (record->count != HASH_WORDS)
    return true;
  Text block = text_slice((Text){cursor->bits.data, cursor->bits.size}, block_start,
                          (cursor->entry_start + cursor->block.id_width) / 8);
  unsigned char hash[EVP_MAX_MD_SIZE];
  SCOPED(context_free) EVP_MD_CTX *context = EVP_MD_CTX_new();
  if (!context || !EVP_DigestInit_ex(context, EVP_sha1(), NULL) ||
      !EVP_DigestUpdate(context, names.data, names.size) ||
      !EVP_DigestUpdate(context, block.data, block.size) ||
      !EVP_DigestFinal_ex(context, hash, NULL))
    return FAIL(error, ERROR_INTERNAL, "OpenSSL cannot compute SHA-1");
  *verdict = HASH_MATCHES;
  for (size_t i = 0; i < (size_t)HASH_WORDS * 4; i++)
    if (hash[i] != (unsigned char)(record->operands[i / 4] >> (24 - i % 4 * 8)))
      *verdict = HASH_DIFFERS;
  return true;
}
