#include "daemon/credentials.h"

#include "analysis/base/file.h"

#include <fcntl.h>
#include <gnutls/gnutls.h>

enum { LARGEST_FILE = MIB };

void credentials_free(Access *access) {
  tokens_free(&access->tokens);
}

// The text ends in NUL. O_NONBLOCK keeps a FIFO from holding up the open.
static bool read_file(const char *path, Arena *arena, Text *text, Error *error) {
  SCOPED(file_close) int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat status;
  if (file < 0 || fstat(file, &status) != 0)
    return FAIL_SYSTEM(error, "cannot open it");
  if (!S_ISREG(status.st_mode) || status.st_size > LARGEST_FILE)
    return FAIL(error, ERROR_BAD_PARAMETER, "it is not a regular file of at most 1 MiB");
  char *bytes = ARENA_NEW(arena, char, (size_t)status.st_size + 1, error);
  *text = (Text){bytes, (size_t)status.st_size};
  return bytes && file_read_at(file, 0, bytes, text->size, error);
}

bool credentials_read_tokens(Tokens *tokens, const char *path, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  Text text;
  return (read_file(path, &arena, &text, error) && tokens_parse(tokens, text, error)) ||
         FAIL_WITHIN(error, "token-file: %s", path);
}

static bool load_tokens(Access *access, const char *path, Error *error) {
  return credentials_read_tokens(&access->tokens, path, error) &&
         (access->tokens.count > 0 ||
          FAIL(error, ERROR_BAD_PARAMETER, "token-file: %s holds no token", path));
}

static gnutls_datum_t datum_of(const char *pem) {
  return (gnutls_datum_t){(unsigned char *)pem, (unsigned)strlen(pem)};
}

// libmicrohttpd makes the same call, but keeps the cause of a failure to itself.
static int try_key_pair(const Access *access) {
  gnutls_certificate_credentials_t trial = NULL;
  int status = gnutls_certificate_allocate_credentials(&trial);
  if (status < 0)
    return status;
  gnutls_datum_t certificate = datum_of(access->tls_certificate);
  gnutls_datum_t key = datum_of(access->tls_key);
  status = gnutls_certificate_set_x509_key_mem(trial, &certificate, &key, GNUTLS_X509_FMT_PEM);
  gnutls_certificate_free_credentials(trial);
  return status;
}

static bool load_tls(Access *access, Options *options, Error *error) {
  if (!options->tls_cert || !options->tls_key)
    return FAIL(error, ERROR_BAD_PARAMETER, "give both tls-cert and tls-key, or neither");
  Text certificate;
  Text key;
  if (!read_file(options->tls_cert, &options->arena, &certificate, error))
    return FAIL_WITHIN(error, "tls-cert: %s", options->tls_cert);
  if (!read_file(options->tls_key, &options->arena, &key, error))
    return FAIL_WITHIN(error, "tls-key: %s", options->tls_key);
  access->tls_certificate = certificate.data;
  access->tls_key = key.data;
  int status = try_key_pair(access);
  return status >= 0 ||
         FAIL(error, ERROR_BAD_PARAMETER,
              "tls-cert %s and tls-key %s are not a PEM certificate and its unencrypted key: %s",
              options->tls_cert, options->tls_key, gnutls_strerror(status));
}

bool credentials_load(Access *access, Options *options, Error *error) {
  *access = (Access){.needs_tokens = options->token_file != NULL,
                     .allows_anonymous = options->allow_anonymous,
                     .public_urls = options->public_urls.items,
                     .public_url_count = options->public_urls.count};
  for (size_t i = 0; i < access->public_url_count; i++)
    if (!access_url_is_valid(access->public_urls[i]))
      return FAIL(error, ERROR_BAD_PARAMETER,
                  "public-url: '%s' is not like https://HOST or http://HOST:PORT, with no path",
                  access->public_urls[i]);
  if (access->needs_tokens && access->allows_anonymous)
    return FAIL(error, ERROR_BAD_PARAMETER, "give token-file or allow-anonymous, not both");
  bool wants_tls = options->tls_cert || options->tls_key;
  return (!access->needs_tokens || load_tokens(access, options->token_file, error)) &&
         (!wants_tls || load_tls(access, options, error)) &&
         access_set_address(access, options->listen, error);
}
