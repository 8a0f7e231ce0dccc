/* QcBits (Chou, section 2.3): Niederreiter's scheme as a KEM, with SHA3-512, Salsa20 and Poly1305.
 * For measurement only: it wipes no memory, and its failures give the key away over time.
 *
 * A secret key is n0 supports of d. A public key is the n0 - 1 polynomials h_k / h_0, end to end.
 * A ciphertext is the public syndrome in ceil(r/8) bytes, the encrypted message, and a tag. */
#pragma once

#include "decoding.h"
#include "prf.h"

typedef struct qcdfr_ct_qcbits qcdfr_ct_qcbits;

/* Why the scheme cannot use the code, or NULL. */
const char *qcdfr_ct_qcbits_obstacle(const qcdfr_code *code);

qcdfr_ct_qcbits *qcdfr_ct_qcbits_new(const qcdfr_code *code, qcdfr_backend backend,
                                     qcdfr_error *error);
void qcdfr_ct_qcbits_free(qcdfr_ct_qcbits *scheme);

size_t qcdfr_ct_ciphertext_bytes(const qcdfr_code *code, size_t message_bytes);

/* Draws h_0 until it has an inverse, which is not secret, and then the other blocks. False if 1000
 * in a row have none. */
bool qcdfr_ct_generate_keys(qcdfr_ct_qcbits *scheme, uint32_t *secret_key, uint64_t *public_key,
                            const uint8_t seed[QCDFR_CT_SEED_BYTES]);

/* Also writes the t positions that it drew to `error`. False only if a library fails. */
bool qcdfr_ct_encrypt(qcdfr_ct_qcbits *scheme, uint8_t *ciphertext, uint32_t *error,
                      const uint8_t *message, size_t message_bytes, const uint64_t *public_key,
                      const uint8_t seed[QCDFR_CT_SEED_BYTES]);

/* Loads the key into the decoder, which must be of the scheme's code. False, with a message of
 * zeros, if decoding or the tag fails; which of them failed stays secret. */
bool qcdfr_ct_decrypt(qcdfr_ct_qcbits *scheme, uint8_t *message, const uint8_t *ciphertext,
                      size_t ciphertext_bytes, const uint32_t *secret_key,
                      qcdfr_ct_decoder *decoder, qcdfr_ct_form form);
