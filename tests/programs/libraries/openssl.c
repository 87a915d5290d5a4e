#include <openssl/ssl.h>

#include "steps.h"

static SSL_CTX* context;

static void set_up(void) {
    context = SSL_CTX_new(TLS_client_method());
}

static void step(void) {
    SSL* session = SSL_new(context); /* FAULT */
    if (!forgets) {
        SSL_free(session);
    }
}
