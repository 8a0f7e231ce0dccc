/* QcBits on every back end, against Chou's section 2.3 done with bit_ring.h. */
#include <openssl/evp.h>
#include <sodium.h>

#include "backends.h"
#include "bit_ring.h"
#include "qcbits_fixture.h"
#include "unit.h"

static void on_each_code(void (*check)(qcbits_fixture *fixture, qcdfr_code code)) {
    /* With a spare bit in the syndrome's last byte; with 3 blocks; with whole words. */
    const qcdfr_code codes[] = {{2, 1567, 21, 10, 0}, {3, 1283, 21, 6, 0}, {2, 2048, 21, 10, 0}};
    for (qcdfr_backend backend = QCDFR_PORTABLE; backend <= QCDFR_AVX512; backend++) {
        for (size_t i = 0; i < 3 && can_test(backend); i++) {
            qcbits_fixture fixture;
            set_up_fixture(&fixture, codes[i], backend);
            assert_null(fixture.arena.error.problem);
            assert_true(fixture_encrypts(&fixture));
            check(&fixture, codes[i]);
            tear_down_fixture(&fixture);
        }
    }
}

static uint64_t *new_dense(const uint32_t *support, size_t weight, size_t first, size_t length) {
    uint64_t *dense = new_zero(length);
    for (size_t i = 0; i < weight; i++)
        if (support[i] - first < length) flip_at(dense, support[i] - first);
    return dense;
}

static void check_specification(qcbits_fixture *fixture, qcdfr_code code) {
    const size_t r = code.r, n = code.n0 * r, words = words_for(r), syndrome_bytes = (r + 7) / 8;
    uint64_t *h0 = new_dense(fixture->secret_key, code.d, 0, r);
    uint64_t *syndrome = new_dense(fixture->error, code.t, 0, r);
    for (size_t k = 1; k < code.n0; k++) {
        const uint64_t *public_block = fixture->public_key + (k - 1) * words;
        uint64_t *h = new_dense(fixture->secret_key + k * code.d, code.d, 0, r);
        uint64_t *e = new_dense(fixture->error, code.t, k * r, r);
        uint64_t *times_h0 = new_product(h0, public_block, r);
        uint64_t *times_e = new_product(e, public_block, r);
        assert_memory_equal(times_h0, h, words * sizeof *h);
        for (size_t i = 0; i < words; i++) syndrome[i] ^= times_e[i];
        free(h), free(e), free(times_h0), free(times_e);
    }
    assert_memory_equal(fixture->ciphertext, syndrome, syndrome_bytes);

    uint64_t *error = new_dense(fixture->error, code.t, 0, n);
    uint8_t keys[64], nonce[8] = {0}, rest[FIXTURE_MESSAGE_BYTES + 16];
    assert_true(EVP_Digest(error, (n + 7) / 8, keys, NULL, EVP_sha3_512(), NULL));
    crypto_stream_salsa20_xor(rest, fixture->message, FIXTURE_MESSAGE_BYTES, nonce, keys);
    crypto_onetimeauth_poly1305(rest + FIXTURE_MESSAGE_BYTES, rest, FIXTURE_MESSAGE_BYTES,
                                keys + 32);
    assert_int_equal(fixture->ciphertext_bytes, syndrome_bytes + sizeof rest);
    assert_memory_equal(fixture->ciphertext + syndrome_bytes, rest, sizeof rest);
    free(h0), free(syndrome), free(error);
}

static void keys_and_ciphertexts_are_as_specified(void **state) {
    on_each_code(check_specification);
}

static void check_round_trips(qcbits_fixture *fixture, qcdfr_code code) {
    for (uint8_t seed = 1; seed <= 6; seed++) {
        fixture->key_seed[0] = fixture->error_seed[0] = fixture->message[0] = seed;
        assert_true(fixture_encrypts(fixture));
        assert_true(fixture_decrypts(fixture, seed % 2 ? CT_FIXED : CT_UNIFORM));
        assert_memory_equal(fixture->decrypted, fixture->message, FIXTURE_MESSAGE_BYTES);
    }
    assert_true(qcdfr_ct_encrypt(fixture->scheme, fixture->ciphertext, fixture->error,
                                 fixture->message, 0, fixture->public_key, fixture->error_seed));
    fixture->ciphertext_bytes = qcdfr_ct_ciphertext_bytes(&code, 0);
    assert_true(fixture_decrypts(fixture, CT_FIXED));
    fixture->ciphertext_bytes--;
    assert_false(fixture_decrypts(fixture, CT_FIXED));
}

static void decryption_returns_the_message(void **state) { on_each_code(check_round_trips); }

static void check_changes(qcbits_fixture *fixture, qcdfr_code code) {
    static const uint8_t nothing[FIXTURE_MESSAGE_BYTES];
    const size_t body = ((size_t)code.r + 7) / 8 * 8, end = 8 * fixture->ciphertext_bytes;
    /* A changed syndrome bit still decodes, to an error one bit away. */
    const size_t bits[] = {0, 700, code.r - 1, body - 1, body, end - 129, end - 128, end - 1};
    for (size_t i = 0; i < sizeof bits / sizeof *bits; i++) {
        fixture->ciphertext[bits[i] / 8] ^= 1 << bits[i] % 8;
        assert_false(fixture_decrypts(fixture, CT_FIXED));
        assert_memory_equal(fixture->decrypted, nothing, sizeof nothing);
        fixture->ciphertext[bits[i] / 8] ^= 1 << bits[i] % 8;
        assert_true(fixture_decrypts(fixture, CT_FIXED));
    }
    fixture->key_seed[0]++;
    assert_true(qcdfr_ct_generate_keys(fixture->scheme, fixture->secret_key, fixture->public_key,
                                       fixture->key_seed));
    assert_false(fixture_decrypts(fixture, CT_FIXED));
}

static void a_changed_ciphertext_or_key_is_rejected(void **state) { on_each_code(check_changes); }

static void unfit_codes_are_refused(void **state) {
    const qcdfr_code codes[] = {
        {2, 587, 14, 9, 0}, {2, 15, 15, 1, 0}, {2, 587, 15, 9, 1}, {2, 9001, 15, 16385, 0}};
    for (size_t i = 0; i < 4; i++) {
        qcdfr_error error;
        assert_null(qcdfr_ct_qcbits_new(&codes[i], QCDFR_PORTABLE, &error));
        assert_string_equal(error.subject, "qcbits");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_and_ciphertexts_are_as_specified),
        cmocka_unit_test(decryption_returns_the_message),
        cmocka_unit_test(a_changed_ciphertext_or_key_is_rejected),
        cmocka_unit_test(unfit_codes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
