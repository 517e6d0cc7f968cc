// The C face of SentencePiece, which has only a C++ one.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// NULL, with the reason in `cause`, if the bytes are no model.
void *sentencepiece_load(const char *bytes, size_t size, char *cause, size_t cause_size);
void sentencepiece_free(void *model);
// The number of tokens, or -1.
int64_t sentencepiece_count(const void *model, const char *text, size_t size);

#ifdef __cplusplus
}
#endif
