/* The PRF and ParallelizedHash, against the paper's appendices and against OpenSSL alone. */
#include <openssl/evp.h>
#include <stdio.h>

#include "backends.h"
#include "bit_ring.h"
#include "crypto/parallelized_hash.h"
#include "crypto/prf.h"
#include "unit.h"

/* The paper prints byte strings last byte first. */
static void assert_printed_as(const void *bytes, const char *expected) {
    char printed[129] = "";
    const size_t count = strlen(expected) / 2;
    for (size_t i = 0; i < count; i++)
        snprintf(printed + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[count - 1 - i]);
    assert_string_equal(printed, expected);
}

static qcdfr_ct_prf *new_prf(uint8_t first_byte, uint32_t most_blocks) {
    const uint8_t seed[QCDFR_CT_SEED_BYTES] = {first_byte};
    qcdfr_ct_prf *prf = qcdfr_ct_prf_new();
    assert_non_null(prf);
    qcdfr_ct_prf_seed(prf, seed, most_blocks);
    return prf;
}

static void appendix_b(void **state) {
    qcdfr_ct_prf *prf = new_prf(0, UINT32_MAX);
    uint64_t a[3];
    uint8_t rest[14];
    memset(a, 0xff, sizeof a);
    assert_true(qcdfr_ct_random_bits(prf, a, 141));
    assert_printed_as(a, "00000000000015528720849214a248ad898940a278c095dc");
    assert_true(qcdfr_ct_prf_bytes(prf, rest, sizeof rest));
    assert_printed_as(rest, "d33ca5bf3e13934568b84f6bd8f3");
    qcdfr_ct_prf_free(prf);
}

enum { BLOCKS = 300, STREAM_BYTES = 16 * BLOCKS };

static void expected_stream(void *bytes, uint8_t first_byte) {
    const uint8_t seed[32] = {first_byte};
    uint8_t counters[BLOCKS][16] = {{0}};
    for (int i = 0; i < BLOCKS; i++) counters[i][0] = i % 256, counters[i][1] = i / 256;
    EVP_CIPHER_CTX *aes = EVP_CIPHER_CTX_new();
    int written = 0;
    assert_true(EVP_EncryptInit(aes, EVP_aes_256_ecb(), seed, NULL));
    assert_true(EVP_EncryptUpdate(aes, bytes, &written, counters[0], STREAM_BYTES));
    EVP_CIPHER_CTX_free(aes);
}

static void stream_is_the_same_in_any_pieces_and_ends(void **state) {
    uint8_t expected[STREAM_BYTES], bytes[STREAM_BYTES];
    expected_stream(expected, 7);
    qcdfr_ct_prf *prf = new_prf(7, BLOCKS);
    size_t done = 0;
    for (size_t piece = 0; piece < 70; done += piece++)
        assert_true(qcdfr_ct_prf_bytes(prf, bytes + done, piece));
    assert_true(qcdfr_ct_prf_bytes(prf, bytes + done, STREAM_BYTES - done));
    assert_memory_equal(bytes, expected, STREAM_BYTES);
    uint32_t position = 0;
    assert_false(qcdfr_ct_prf_bytes(prf, bytes, 1));
    assert_false(qcdfr_ct_random_positions(prf, &position, 1, 10));
    qcdfr_ct_prf_free(prf);
}

static void odd_weight_changes_only_bit_0(void **state) {
    for (uint8_t seed = 0; seed < 20; seed++) {
        qcdfr_ct_prf *one = new_prf(seed, 2), *other = new_prf(seed, 2);
        uint64_t plain[3], odd[3];
        assert_true(qcdfr_ct_random_bits(one, plain, 141));
        assert_true(qcdfr_ct_random_odd_weight(other, odd, 141));
        if (!__builtin_parityll(plain[0] ^ plain[1] ^ plain[2])) plain[0] ^= 1;
        assert_memory_equal(plain, odd, sizeof odd);
        qcdfr_ct_prf_free(one), qcdfr_ct_prf_free(other);
    }
}

static void positions_are_the_first_distinct_draws_in_range(void **state) {
    const struct {
        uint32_t count, range, modulus;
    } cases[] = {{1, 1, 1}, {9, 9, 16}, {60, 64, 64}, {137, 32749, 32768}, {137, 32771, 65536}};
    uint32_t draws[STREAM_BYTES / 4], positions[137];
    expected_stream(draws, 3);
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        qcdfr_ct_prf *prf = new_prf(3, BLOCKS);
        assert_false(qcdfr_ct_random_positions(prf, positions, 3, 2));
        assert_true(qcdfr_ct_random_positions(prf, positions, cases[c].count, cases[c].range));
        uint64_t *seen = new_zero(cases[c].range);
        for (size_t i = 0, kept = 0; kept < cases[c].count; i++) {
            const uint32_t draw = draws[i] % cases[c].modulus;
            if (draw >= cases[c].range || bit_at(seen, draw)) continue;
            flip_at(seen, draw);
            assert_int_equal(positions[kept++], draw);
        }
        free(seen);
        qcdfr_ct_prf_free(prf);
    }
}

static void appendix_c(void **state) {
    uint8_t message[2000], digest[48];
    for (size_t j = 0; j < sizeof message; j++) message[j] = j % 255;
    for (qcdfr_backend backend = QCDFR_PORTABLE; backend <= QCDFR_AVX512; backend++) {
        if (!can_test(backend)) continue;
        assert_true(qcdfr_ct_parallelized_hash(QCDFR_CT_SHA384, backend, digest, message, 2000));
        assert_printed_as(digest, "449d8e98c4805b8e551d7520466a3ebdebb5d3230009486a"
                                  "1687da888616305ca6fa1d9c5d890835f512e535e651cbcb");
    }
}

static void check_hash(qcdfr_ct_hash hash, const EVP_MD *serial, size_t slices, size_t tail) {
    const size_t block = EVP_MD_get_block_size(serial), size = EVP_MD_get_size(serial);
    const size_t least = slices * tail, next = least + slices * block;
    const size_t lengths[] = {least, least + 1, next - 1, next, 8188, 20001};
    stream draws = seeded(slices);
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        const size_t bytes = lengths[i], slice = (bytes / slices - tail) / block * block + tail;
        uint8_t *message = (uint8_t *)new_random(&draws, 8 * bytes);
        uint8_t joined[2048], expected[48], digest[48];
        for (size_t s = 0; s < slices; s++)
            EVP_Digest(message + s * slice, slice, joined + s * size, NULL, serial, NULL);
        memcpy(joined + slices * size, message + slices * slice, bytes - slices * slice);
        EVP_Digest(joined, slices * size + bytes - slices * slice, expected, NULL, serial, NULL);
        for (qcdfr_backend backend = QCDFR_PORTABLE; backend <= QCDFR_AVX512; backend++) {
            if (!can_test(backend)) continue;
            assert_true(qcdfr_ct_parallelized_hash(hash, backend, digest, message, bytes));
            assert_memory_equal(digest, expected, size);
            assert_false(qcdfr_ct_parallelized_hash(hash, backend, digest, message, least - 1));
        }
        free(message);
    }
}

static void lanes_agree_with_serial_hashes(void **state) {
    check_hash(QCDFR_CT_SHA256, EVP_sha256(), 16, 55);
    check_hash(QCDFR_CT_SHA384, EVP_sha384(), 8, 111);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(appendix_b),
        cmocka_unit_test(stream_is_the_same_in_any_pieces_and_ends),
        cmocka_unit_test(odd_weight_changes_only_bit_0),
        cmocka_unit_test(positions_are_the_first_distinct_draws_in_range),
        cmocka_unit_test(appendix_c),
        cmocka_unit_test(lanes_agree_with_serial_hashes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
