/* Prints, as JSON, how fast one back end counts, beside the rates at which this CPU does vector
 * logic and unaligned loads at that width. Compiled once for each instruction set. */
#include <stdio.h>
#include <time.h>

#include "packed.h"
#include "qcdfr/vec.h"

enum {
    R = 32749,
    D = 137,
    T = 264,
    THRESHOLD = 81,
    CHAINS = 12,
    ROUNDS = 200,
    PASSES = 20,
    STEPS = 200000
};

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#ifdef __x86_64__
#define IN_A_REGISTER "+v"
#else
#define IN_A_REGISTER "+w"
#endif

static double seconds_per_operation(void) {
    vec chains[CHAINS] = {0}, mask = vec_bytes(0x5a);
    __asm__ volatile("" : IN_A_REGISTER(mask));
    const double start = cpu_seconds();
    for (int step = 0; step < STEPS; step++)
#pragma GCC unroll 12
        for (int i = 0; i < CHAINS; i++) {
            vec chain = chains[i] ^ mask;
            __asm__ volatile("" : IN_A_REGISTER(chain));
            chains[i] = chain;
        }
    return (cpu_seconds() - start) / STEPS / CHAINS;
}

/* A first iteration, in which no tile can be left early. */
static double seconds_per_input(qcdfr_decoder *decoder) {
    const qcdfr_packed *packed = decoder->packed;
    const qcdfr_counting counting = {packed->unrolled,          decoder->key,       D, R, T,
                                     packed->layout.everything, &decoder->shortcuts};
    packed->kernels->polynomials.unroll(&packed->layout, packed->syndrome, packed->unrolled);
    const double start = cpu_seconds();
    for (int pass = 0; pass < PASSES; pass++)
        packed->kernels->tiles->select(&packed->layout, &counting, &(uint32_t){THRESHOLD}, 1,
                                       (set_word *)decoder->flips);
    return (cpu_seconds() - start) / PASSES / D / (double)set_bytes(decoder) * VEC_BYTES;
}

/* The loads of that iteration alone, with nothing added up. */
static double seconds_per_load(const qcdfr_decoder *decoder) {
    const qcdfr_packed *packed = decoder->packed;
    const double start = cpu_seconds();
    for (int pass = 0; pass < PASSES; pass++)
        for (size_t block = 0; block < 2; block++)
            for (size_t byte = 0; byte < packed->layout.block_bytes;
                 byte += (size_t)2 * VEC_BYTES) {
                const uint8_t *base = packed->unrolled + byte;
                const uint32_t *offsets = decoder->key + block * D;
#pragma GCC unroll 16
                for (size_t i = 0; i < D; i++) {
                    vec first = vec_load(base + offsets[i]),
                        second = vec_load(base + offsets[i] + VEC_BYTES);
                    __asm__ volatile("" : IN_A_REGISTER(first), IN_A_REGISTER(second));
                }
            }
    return (cpu_seconds() - start) / PASSES / D / (double)set_bytes(decoder) * VEC_BYTES;
}

int main(void) {
    const qcdfr_population population = {
        {2, R, D, T, 0}, {.name = "uniform"}, {.name = "uniform"}, 1, {{1, 2}}};
    const qcdfr_setting cap = {"max_iterations", &(int32_t){1}, 1};
    const qcdfr_spec spec = {.name = "bf-max", .settings = &cap, .count = 1};
    qcdfr_error error;
    qcdfr_sampler *sampler = qcdfr_sampler_new(&population, BACKEND, &error);
    qcdfr_decoder *decoder = qcdfr_decoder_new(&population.code, &spec, BACKEND, &error);
    if (!sampler || !decoder) return 1;
    double operation = 0, input = 0, load = 0;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        qcdfr_decoder_start(decoder, qcdfr_sample(sampler, round));
        operation += seconds_per_operation() / ROUNDS;
        input += seconds_per_input(decoder) / ROUNDS;
        load += seconds_per_load(decoder) / ROUNDS;
    }
    printf("{\"seconds_per_operation\": %g, \"seconds_per_input\": %g, "
           "\"seconds_per_load\": %g, \"lanes\": %d}\n",
           operation, input, load, VEC_BITS);
    qcdfr_sampler_free(sampler);
    qcdfr_decoder_free(decoder);
    return 0;
}
