/* Decoders of random settings, rotations and CountUPC, with the key and the syndrome secret. */
#include <string.h>

#include "cases.h"
#include "count_upc.h"
#include "decoding.h"
#include "qcdfr/table.h"
#include "secrets.h"

enum { R = 2579, D = 21, WORDS = (R + 63) / 64, CASES = 64 };

typedef struct {
    uint32_t key[2 * D];
    uint64_t syndrome[WORDS], result[2 * WORDS];
    qcdfr_ct_upc *upc;
} secrets;

static void draw(secrets *s, qcdfr_code code) {
    const qcdfr_population population = {
        code, {.name = "uniform"}, {.name = "uniform"}, 1, {{9, 3}}};
    qcdfr_error error;
    qcdfr_sampler *sampler = qcdfr_sampler_new(&population, QCDFR_PORTABLE, &error);
    const qcdfr_instance *instance = qcdfr_sample(sampler, 0);
    memset(s->result, 0, sizeof s->result);
    memcpy(s->key, instance->key, sizeof s->key);
    qcdfr_ct_syndrome_of(s->syndrome, &code, instance);
    qcdfr_sampler_free(sampler);
    ct_mark_secret(s->key, sizeof s->key);
    ct_mark_secret(s->syndrome, sizeof s->syndrome);
}

static const char *const OPTIONS[] = {"sequential", "reduced_weight", "attempt_iterations",
                                      "gray_rounds"};
enum { OPTION_COUNT = sizeof OPTIONS / sizeof *OPTIONS };

/* One bit for each option that is on, then one for each input that the threshold reads. */
static uint32_t paths_of(const qcdfr_spec *spec) {
    qcdfr_arena ignored = {0};
    const qcdfr_table table = qcdfr_table_setting(&ignored, spec, "threshold");
    uint32_t paths = 0;
    for (int i = 0; i < OPTION_COUNT; i++)
        paths |= (uint32_t)(qcdfr_number(&ignored, spec, OPTIONS[i], 0, INT32_MAX) > 0) << i;
    for (int i = 0; i < INPUT_COUNT; i++) paths |= (uint32_t)table.reads[i] << (OPTION_COUNT + i);
    return paths;
}

static void decode(secrets *s, qcdfr_arena *arena, qcdfr_backend backend) {
    static test_case made;
    stream draws = stream_open((qcdfr_seed){{9, 3}}, STREAM_DECODER, 0, 0);
    uint32_t paths = 1U << (OPTION_COUNT + INPUT_RESIDUAL); /* which is refused */
    for (uint32_t i = 0; i < CASES; i++) {
        const qcdfr_code code = {2, i % 8 < 2 ? R : 300 + 7 * i, D, 6, i % 3};
        make_case(&made, code, i % 4 == 1, false, &draws);
        if (qcdfr_ct_obstacle(&made.spec)) continue;
        paths |= paths_of(&made.spec);
        draw(s, code);
        qcdfr_ct_decoder *decoder = qcdfr_ct_decoder_new(arena, &code, &made.spec, backend);
        qcdfr_ct_set_key(decoder, s->key);
        const uint64_t explained =
            qcdfr_ct_decode(decoder, s->syndrome, s->result, i % 5 ? CT_FIXED : CT_UNIFORM);
        expect_secret("decoding", &explained, sizeof explained);
    }
    if (paths != (1U << (OPTION_COUNT + INPUT_COUNT)) - 1) fail("decoding", "a path was left out");
}

static void count_with_a_bare_key(void *context) {
    const secrets *s = context;
    qcdfr_ct_count_upc(s->upc, s->key);
}

static void count_bytes(secrets *s, qcdfr_arena *arena, qcdfr_backend backend) {
    uint32_t mixed[2 * D];
    uint8_t is_real[2 * D];
    for (uint32_t i = 0; i < 2 * D; i++) mixed[i] = 50 * i, is_real[i] = i % 2;
    ct_mark_secret(is_real, sizeof is_real);
    s->upc = qcdfr_ct_upc_new(arena, R, D, backend);
    qcdfr_ct_upc_load(s->upc, s->syndrome);
    qcdfr_ct_count_upc_with_fakes(s->upc, mixed, is_real, 2 * D);
    expect_secret("CountUPC with fake bits", s->upc->counters, R);
    expect_leak("plain CountUPC", count_with_a_bare_key, s);
}

void use_secrets(qcdfr_backend backend) {
    static secrets s;
    qcdfr_arena arena = {0};
    decode(&s, &arena, backend);

    draw(&s, (qcdfr_code){2, R, D, 20, 0});
    qcdfr_ct_rotator *rotator = qcdfr_ct_rotator_new(&arena, R, backend);
    qcdfr_ct_load(rotator, s.syndrome);
    qcdfr_ct_add_sparse_product(rotator, s.result, s.key, D);
    expect_secret("a sparse product", s.result, sizeof s.syndrome);
    rotator->shifter = CT_BARREL;
    qcdfr_ct_rotate(rotator, s.result + WORDS, s.key[0]);
    expect_secret("a rotation", s.result + WORDS, sizeof s.syndrome);
    count_bytes(&s, &arena, backend);
    qcdfr_release(&arena);
}
