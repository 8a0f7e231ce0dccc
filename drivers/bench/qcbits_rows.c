/* Rows for QcBits' key generation, encryption and decryption. */
#include "bench.h"

#ifdef QCDFR_HAVE_CRYPTO

#include "crypto/qcbits.h"

enum { MESSAGE_BYTES = 32 };

typedef struct {
    qcdfr_ct_qcbits *scheme;
    qcdfr_ct_decoder *decoder;
    uint8_t key_seed[QCDFR_CT_SEED_BYTES], error_seed[QCDFR_CT_SEED_BYTES];
    uint32_t *secret_key, *error;
    uint64_t *public_key;
    uint8_t message[MESSAGE_BYTES], *ciphertext;
    size_t ciphertext_bytes;
    qcdfr_ct_form form;
} exchange;

static void generate(void *context) {
    const exchange *with = context;
    qcdfr_ct_generate_keys(with->scheme, with->secret_key, with->public_key, with->key_seed);
}

static void encrypt_message(void *context) {
    const exchange *with = context;
    qcdfr_ct_encrypt(with->scheme, with->ciphertext, with->error, with->message, MESSAGE_BYTES,
                     with->public_key, with->error_seed);
}

static void decrypt_message(void *context) {
    exchange *with = context;
    qcdfr_ct_decrypt(with->scheme, with->message, with->ciphertext, with->ciphertext_bytes,
                     with->secret_key, with->decoder, with->form);
}

void bench_qcbits(bench *bench) {
    const qcdfr_code *code = &bench->code;
    if (qcdfr_ct_qcbits_obstacle(code)) return;
    qcdfr_arena *arena = &bench->arena;
    exchange with = {.scheme = qcdfr_ct_qcbits_new(code, bench->backend, &arena->error),
                     .error_seed = {1},
                     .ciphertext_bytes = qcdfr_ct_ciphertext_bytes(code, MESSAGE_BYTES)};
    with.decoder = qcdfr_ct_decoder_new(arena, code, bench->decoder, bench->backend);
    with.secret_key = qcdfr_scratch(arena, sizeof(uint32_t) * code->n0 * code->d);
    with.error = qcdfr_scratch(arena, sizeof(uint32_t) * code->t);
    with.public_key = qcdfr_scratch(arena, sizeof(uint64_t) * code->n0 * ct_words(code->r));
    with.ciphertext = qcdfr_scratch(arena, with.ciphertext_bytes);
    bench_time(bench, "key generation", "QcBits", generate, &with);
    bench_time(bench, "encryption", "QcBits", encrypt_message, &with);
    with.form = CT_FIXED;
    bench_time(bench, "decryption", "QcBits, fixed cap", decrypt_message, &with);
    with.form = CT_UNIFORM;
    bench_time(bench, "decryption", "QcBits, uniform", decrypt_message, &with);
    qcdfr_ct_qcbits_free(with.scheme);
}

#endif
