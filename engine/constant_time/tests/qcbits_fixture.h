/* A key pair, a decoder and a ciphertext, for the tests of QcBits. */
#pragma once

#include "crypto/qcbits.h"
#include "qcdfr/table.h"

/* Long enough for Salsa20's and Poly1305's widest loops. */
enum { FIXTURE_MESSAGE_BYTES = 601, FIXTURE_MOST_BITS = 3 * 2048, FIXTURE_MOST_WEIGHT = 3 * 21 };

typedef struct {
    qcdfr_arena arena;
    qcdfr_ct_qcbits *scheme;
    qcdfr_ct_decoder *decoder;
    uint8_t key_seed[QCDFR_CT_SEED_BYTES], error_seed[QCDFR_CT_SEED_BYTES];
    uint32_t secret_key[FIXTURE_MOST_WEIGHT], error[FIXTURE_MOST_WEIGHT];
    uint64_t public_key[FIXTURE_MOST_BITS / 64];
    uint8_t message[FIXTURE_MESSAGE_BYTES], decrypted[FIXTURE_MESSAGE_BYTES];
    uint8_t ciphertext[FIXTURE_MOST_BITS / 8 + FIXTURE_MESSAGE_BYTES];
    size_t ciphertext_bytes;
} qcbits_fixture;

/* For d = 21. */
static inline void set_up_fixture(qcbits_fixture *fixture, qcdfr_code code, qcdfr_backend backend) {
    static const int32_t zero = 0, one = 1, cap = 4, fifteen[] = {INPUT_ITERATION, 1, 0, 15};
    static const qcdfr_setting settings[] = {
        {"max_iterations", &cap, 1},      {"threshold", fifteen, sizeof fifteen / sizeof *fifteen},
        {"sequential", &zero, 1},         {"reduced_weight", &zero, 1},
        {"attempt_iterations", &zero, 1}, {"attempts", &one, 1},
    };
    static const qcdfr_spec bitflip = {
        .name = "bitflip", .settings = settings, .count = sizeof settings / sizeof *settings};
    *fixture = (qcbits_fixture){.ciphertext_bytes =
                                    qcdfr_ct_ciphertext_bytes(&code, FIXTURE_MESSAGE_BYTES)};
    fixture->scheme = qcdfr_ct_qcbits_new(&code, backend, &fixture->arena.error);
    fixture->decoder = qcdfr_ct_decoder_new(&fixture->arena, &code, &bitflip, backend);
    for (size_t i = 0; i < FIXTURE_MESSAGE_BYTES; i++) fixture->message[i] = (uint8_t)(7 * i + 1);
    fixture->error_seed[1] = 1;
}

static inline bool fixture_encrypts(qcbits_fixture *fixture) {
    return qcdfr_ct_generate_keys(fixture->scheme, fixture->secret_key, fixture->public_key,
                                  fixture->key_seed) &&
           qcdfr_ct_encrypt(fixture->scheme, fixture->ciphertext, fixture->error, fixture->message,
                            FIXTURE_MESSAGE_BYTES, fixture->public_key, fixture->error_seed);
}

static inline bool fixture_decrypts(qcbits_fixture *fixture, qcdfr_ct_form form) {
    return qcdfr_ct_decrypt(fixture->scheme, fixture->decrypted, fixture->ciphertext,
                            fixture->ciphertext_bytes, fixture->secret_key, fixture->decoder, form);
}

static inline void tear_down_fixture(qcbits_fixture *fixture) {
    qcdfr_ct_qcbits_free(fixture->scheme);
    qcdfr_release(&fixture->arena);
}
