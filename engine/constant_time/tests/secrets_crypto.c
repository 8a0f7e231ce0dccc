/* The PRF, ParallelizedHash and QcBits, with the seeds and the message secret. The libraries' code
 * is checked along with ours. */
#include <stdlib.h>

#include "crypto/parallelized_hash.h"
#include "qcbits_fixture.h"
#include "secrets.h"

static void require(bool holds) {
    if (!holds) abort();
}

static void use_primitives(qcdfr_backend backend) {
    enum { WORDS = 300 };
    uint8_t seed[QCDFR_CT_SEED_BYTES] = {1};
    uint64_t bits[WORDS];
    ct_mark_secret(seed, sizeof seed);
    qcdfr_ct_prf *prf = qcdfr_ct_prf_new();
    qcdfr_ct_prf_seed(prf, seed, UINT32_MAX);
    require(qcdfr_ct_random_odd_weight(prf, bits, 64 * WORDS - 3));
    expect_secret("random bits", bits, sizeof bits);
    qcdfr_ct_prf_free(prf);
    for (qcdfr_ct_hash hash = QCDFR_CT_SHA256; hash <= QCDFR_CT_SHA384; hash++) {
        uint8_t digest[48] = {0};
        require(qcdfr_ct_parallelized_hash(hash, backend, digest, (uint8_t *)bits, sizeof bits));
        expect_secret("ParallelizedHash", digest, sizeof digest);
    }
}

void use_secrets(qcdfr_backend backend) {
    use_primitives(backend);

    qcbits_fixture fixture;
    set_up_fixture(&fixture, (qcdfr_code){2, 1283, 21, 8, 0}, backend);
    ct_mark_secret(fixture.key_seed, sizeof fixture.key_seed);
    ct_mark_secret(fixture.error_seed, sizeof fixture.error_seed);
    ct_mark_secret(fixture.message, sizeof fixture.message);
    require(fixture_encrypts(&fixture));
    expect_secret("key generation", fixture.secret_key, sizeof fixture.secret_key);
    expect_secret("encryption", fixture.error, sizeof fixture.error);

    ct_reveal(fixture.ciphertext, sizeof fixture.ciphertext);
    require(fixture_decrypts(&fixture, CT_FIXED));
    expect_secret("decryption", fixture.decrypted, sizeof fixture.decrypted);
    fixture.ciphertext[0] ^= 1;
    require(!fixture_decrypts(&fixture, CT_FIXED));
    tear_down_fixture(&fixture);
}
