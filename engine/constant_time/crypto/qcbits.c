#include "qcbits.h"

#include <openssl/evp.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "ring.h"
#include "secret.h"

/* Drawing the error takes time t^2. */
enum { MOST_ERRORS = 16384 };
enum { TAG_BYTES = crypto_onetimeauth_poly1305_BYTES, MOST_KEY_ATTEMPTS = 1000 };

static const uint8_t NONCE[crypto_stream_salsa20_NONCEBYTES] = {0};

typedef struct {
    uint8_t cipher[32], tag[32];
} session_keys;

struct qcdfr_ct_qcbits {
    qcdfr_arena arena;
    qcdfr_code code;
    size_t words, syndrome_bytes;
    qcdfr_ct_ring *ring;
    qcdfr_ct_prf *prf;
    EVP_MD *sha3;
    uint64_t *error;  /* n0 polynomials */
    uint64_t *joined; /* the same, as n0 * r bits in a row */
    uint64_t *syndrome, *factor;
};

const char *qcdfr_ct_qcbits_obstacle(const qcdfr_code *code) {
    if (code->d % 2 == 0 || code->d == code->r)
        return "h_0 has an inverse only if d is odd and below r";
    if (code->t > MOST_ERRORS) return "t is above 16384";
    return code->noise ? "QcBits has no syndrome noise" : NULL;
}

qcdfr_ct_qcbits *qcdfr_ct_qcbits_new(const qcdfr_code *code, qcdfr_backend backend,
                                     qcdfr_error *error) {
    qcdfr_ct_qcbits *scheme = calloc(1, sizeof *scheme);
    if (!scheme) {
        *error = (qcdfr_error){"out of memory", "qcbits"};
        return NULL;
    }
    qcdfr_arena *arena = &scheme->arena;
    const char *obstacle = qcdfr_ct_qcbits_obstacle(code);
    qcdfr_check_code(arena, code);
    if (obstacle) qcdfr_refuse(arena, obstacle, "qcbits");
    scheme->code = *code;
    scheme->words = ct_words(code->r);
    scheme->syndrome_bytes = ((size_t)code->r + 7) / 8;
    scheme->ring = qcdfr_ct_ring_new(arena, code->r, backend);
    const size_t bytes = scheme->words * sizeof(uint64_t);
    scheme->error = qcdfr_scratch(arena, code->n0 * bytes);
    scheme->joined = qcdfr_scratch(arena, code->n0 * bytes + sizeof(uint64_t));
    scheme->syndrome = qcdfr_scratch(arena, bytes);
    scheme->factor = qcdfr_scratch(arena, bytes);
    scheme->prf = qcdfr_ct_prf_new();
    scheme->sha3 = EVP_MD_fetch(NULL, "SHA3-512", NULL);
    if (!scheme->prf || !scheme->sha3 || sodium_init() < 0)
        qcdfr_refuse(arena, "OpenSSL or libsodium did not start", "qcbits");
    *error = arena->error;
    if (!error->problem) return scheme;
    qcdfr_ct_qcbits_free(scheme);
    return NULL;
}

void qcdfr_ct_qcbits_free(qcdfr_ct_qcbits *scheme) {
    if (!scheme) return;
    qcdfr_ct_prf_free(scheme->prf);
    EVP_MD_free(scheme->sha3);
    qcdfr_release(&scheme->arena);
    free(scheme);
}

size_t qcdfr_ct_ciphertext_bytes(const qcdfr_code *code, size_t message_bytes) {
    return ((size_t)code->r + 7) / 8 + message_bytes + TAG_BYTES;
}

static bool draw_block(qcdfr_ct_qcbits *scheme, uint32_t *support, uint64_t *dense) {
    const qcdfr_code *code = &scheme->code;
    if (!qcdfr_ct_random_positions(scheme->prf, support, code->d, code->r)) return false;
    qcdfr_ct_set_bits(scheme->ring, dense, support, code->d, 0);
    return true;
}

bool qcdfr_ct_generate_keys(qcdfr_ct_qcbits *scheme, uint32_t *secret_key, uint64_t *public_key,
                            const uint8_t seed[QCDFR_CT_SEED_BYTES]) {
    qcdfr_ct_prf_seed(scheme->prf, seed, UINT32_MAX);
    uint64_t *inverse = scheme->factor, found = 0;
    for (int attempt = 0; !found; attempt++) {
        if (attempt == MOST_KEY_ATTEMPTS || !draw_block(scheme, secret_key, inverse)) return false;
        found = qcdfr_ct_invert(scheme->ring, inverse, inverse);
        ct_reveal(&found, sizeof found);
    }
    for (size_t k = 1; k < scheme->code.n0; k++) {
        uint64_t *block = public_key + (k - 1) * scheme->words;
        if (!draw_block(scheme, secret_key + k * scheme->code.d, block)) return false;
        qcdfr_ct_multiply(scheme->ring, block, block, inverse);
    }
    return true;
}

static bool hash_error(qcdfr_ct_qcbits *scheme, session_keys *keys) {
    const size_t n0 = scheme->code.n0, r = scheme->code.r, words = scheme->words;
    memset(scheme->joined, 0, (n0 * words + 1) * sizeof *scheme->joined);
    for (size_t k = 0; k < n0; k++) {
        const uint64_t *from = scheme->error + k * words;
        uint64_t *to = scheme->joined + k * r / 64;
        for (size_t i = 0; i < words; i++) to[i] |= from[i] << k * r % 64;
        for (size_t i = 0; i < words; i++) to[i + 1] |= from[i] >> 1 >> (63 - k * r % 64);
    }
    return EVP_Digest(scheme->joined, (n0 * r + 7) / 8, (uint8_t *)keys, NULL, scheme->sha3, NULL);
}

bool qcdfr_ct_encrypt(qcdfr_ct_qcbits *scheme, uint8_t *ciphertext, uint32_t *error,
                      const uint8_t *message, size_t message_bytes, const uint64_t *public_key,
                      const uint8_t seed[QCDFR_CT_SEED_BYTES]) {
    const qcdfr_code *code = &scheme->code;
    const size_t words = scheme->words;
    qcdfr_ct_prf_seed(scheme->prf, seed, UINT32_MAX);
    if (!qcdfr_ct_random_positions(scheme->prf, error, code->t, code->n0 * code->r)) return false;
    for (uint32_t k = 0; k < code->n0; k++)
        qcdfr_ct_set_bits(scheme->ring, scheme->error + k * words, error, code->t, k * code->r);

    memcpy(scheme->syndrome, scheme->error, words * sizeof *scheme->syndrome);
    for (size_t k = 1; k < code->n0; k++) {
        qcdfr_ct_multiply(scheme->ring, scheme->factor, public_key + (k - 1) * words,
                          scheme->error + k * words);
        for (size_t i = 0; i < words; i++) scheme->syndrome[i] ^= scheme->factor[i];
    }
    memcpy(ciphertext, scheme->syndrome, scheme->syndrome_bytes);

    session_keys keys;
    if (!hash_error(scheme, &keys)) return false;
    uint8_t *body = ciphertext + scheme->syndrome_bytes;
    crypto_stream_salsa20_xor(body, message, message_bytes, NONCE, keys.cipher);
    crypto_onetimeauth_poly1305(body + message_bytes, body, message_bytes, keys.tag);
    return true;
}

bool qcdfr_ct_decrypt(qcdfr_ct_qcbits *scheme, uint8_t *message, const uint8_t *ciphertext,
                      size_t ciphertext_bytes, const uint32_t *secret_key,
                      qcdfr_ct_decoder *decoder, qcdfr_ct_form form) {
    const qcdfr_code *code = &scheme->code;
    const size_t overhead = qcdfr_ct_ciphertext_bytes(code, 0);
    if (ciphertext_bytes < overhead) return false;
    const size_t message_bytes = ciphertext_bytes - overhead;
    const uint8_t *body = ciphertext + scheme->syndrome_bytes;

    /* The tag does not cover the syndrome, so its spare bits need a check of their own. */
    uint64_t *syndrome = scheme->syndrome, *last = syndrome + scheme->words - 1;
    *last = 0;
    memcpy(syndrome, ciphertext, scheme->syndrome_bytes);
    uint64_t valid = ct_is_zero(*last & ~last_word_mask(code->r));
    *last &= last_word_mask(code->r);

    /* h_0 times the public syndrome is the private one. */
    qcdfr_ct_set_bits(scheme->ring, scheme->factor, secret_key, code->d, 0);
    qcdfr_ct_multiply(scheme->ring, syndrome, syndrome, scheme->factor);
    qcdfr_ct_set_key(decoder, secret_key);
    valid &= qcdfr_ct_decode(decoder, syndrome, scheme->error, form);

    session_keys keys = {0};
    valid &= ct_mask_of_bit(hash_error(scheme, &keys));
    uint8_t tag[TAG_BYTES];
    crypto_onetimeauth_poly1305(tag, body, message_bytes, keys.tag);
    valid &= ct_is_zero((uint32_t)crypto_verify_16(tag, body + message_bytes));
    crypto_stream_salsa20_xor(message, body, message_bytes, NONCE, keys.cipher);
    for (size_t i = 0; i < message_bytes; i++) message[i] &= (uint8_t)valid;
    ct_reveal(&valid, sizeof valid);
    return valid != 0;
}
