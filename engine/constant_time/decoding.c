#include <string.h>

#include "decoder_state.h"

const char *qcdfr_ct_obstacle(const qcdfr_spec *spec) {
    if (strcmp(spec->name, "bitflip") != 0 && strcmp(spec->name, "black-gray") != 0)
        return "only the kinds bitflip and black-gray have a constant-time form";
    if (qcdfr_find_setting(spec, "repair")) return "the repair has no constant-time form";
    qcdfr_arena ignored = {0};
    if (qcdfr_table_setting(&ignored, spec, "threshold").reads[INPUT_RESIDUAL])
        return "an oracle threshold needs the true error, which no real decoder knows";
    return NULL;
}

static void read_settings(qcdfr_ct_decoder *decoder, qcdfr_arena *arena, const qcdfr_spec *spec) {
    decoder->cap = qcdfr_number(arena, spec, "max_iterations", 1, QCDFR_MAX_ITERATIONS);
    decoder->threshold = qcdfr_table_setting(arena, spec, "threshold");
    if (strcmp(spec->name, "black-gray") == 0) {
        decoder->gray_gap = qcdfr_number(arena, spec, "gray_gap", 0, UINT16_MAX);
        decoder->masked_threshold = qcdfr_number(arena, spec, "masked_threshold", 1, UINT16_MAX);
        decoder->black_rounds = qcdfr_number(arena, spec, "black_rounds", 1, QCDFR_MAX_ITERATIONS);
        decoder->gray_rounds = qcdfr_number(arena, spec, "gray_rounds", 0, decoder->black_rounds);
        return;
    }
    decoder->sequential = qcdfr_number(arena, spec, "sequential", 0, 1);
    decoder->left_out = qcdfr_number(arena, spec, "reduced_weight", 0, decoder->code.d - 1);
    decoder->attempt_iterations = qcdfr_number(arena, spec, "attempt_iterations", 0, INT32_MAX);
    const uint64_t end =
        (uint64_t)decoder->attempt_iterations * qcdfr_number(arena, spec, "attempts", 1, INT32_MAX);
    if (end && end <= decoder->cap) decoder->cap = decoder->last_attempt_ends = (uint32_t)end;
}

static void allocate(qcdfr_ct_decoder *decoder, qcdfr_arena *arena) {
    const qcdfr_code *code = &decoder->code;
    const size_t bytes = decoder->words * sizeof(uint64_t), all_bytes = code->n0 * bytes;
    decoder->key = qcdfr_scratch(arena, sizeof(uint32_t) * code->n0 * code->d);
    decoder->counted = qcdfr_scratch(arena, sizeof(uint32_t) * code->n0 * code->d);
    decoder->columns = qcdfr_scratch(arena, all_bytes);
    decoder->progress = qcdfr_state(arena, sizeof *decoder->progress);
    decoder->syndrome = qcdfr_state(arena, bytes);
    decoder->first_syndrome = qcdfr_state(arena, bytes);
    decoder->guess = qcdfr_state(arena, all_bytes);
    decoder->black = qcdfr_scratch(arena, all_bytes);
    decoder->gray = qcdfr_scratch(arena, all_bytes);
    decoder->counters = qcdfr_scratch(arena, ct_planes(code->d) * all_bytes);
    decoder->flips = qcdfr_scratch(arena, bytes);
    decoder->product = qcdfr_scratch(arena, bytes);
    decoder->doubled_column = qcdfr_scratch(arena, ct_doubled_words(code->r) * sizeof(uint64_t));
}

qcdfr_ct_decoder *qcdfr_ct_decoder_new(qcdfr_arena *arena, const qcdfr_code *code,
                                       const qcdfr_spec *spec, qcdfr_backend backend) {
    const char *obstacle = qcdfr_ct_obstacle(spec);
    if (obstacle) qcdfr_refuse(arena, obstacle, spec->name);
    qcdfr_check_code(arena, code);
    qcdfr_ct_decoder *decoder = qcdfr_scratch(arena, sizeof *decoder);
    if (!decoder) return NULL;
    decoder->code = *code;
    decoder->words = ct_padded_words(code->r);
    decoder->rotator = qcdfr_ct_rotator_new(arena, code->r, backend);
    decoder->ring = qcdfr_ct_ring_new(arena, code->r, backend);
    /* With a carry-less multiplier, a dense product costs about sqrt(r) / 4 rotations. */
    decoder->multiplies_densely = backend != QCDFR_PORTABLE && 16 * code->d * code->d >= code->r;
    read_settings(decoder, arena, spec);
    allocate(decoder, arena);
    return arena->error.problem ? NULL : decoder;
}

/* Sorts in constant time: each entry is written to every place, under a mask that is set only at
 * the place of its rank. */
static void sort_support(uint32_t *sorted, const uint32_t *support, uint32_t d) {
    memset(sorted, 0, d * sizeof *sorted);
    for (uint32_t i = 0; i < d; i++) {
        uint64_t rank = 0;
        for (uint32_t j = 0; j < d; j++) rank += ct_is_less(support[j], support[i]) & 1;
        for (uint32_t j = 0; j < d; j++) sorted[j] |= (uint32_t)ct_is_equal(j, rank) & support[i];
    }
}

void qcdfr_ct_set_key(qcdfr_ct_decoder *decoder, const uint32_t *key) {
    const uint32_t d = decoder->code.d;
    for (size_t block = 0; block < decoder->code.n0; block++) {
        const uint32_t *support = key + block * d;
        if (decoder->left_out)
            sort_support(decoder->key + block * d, support, d);
        else
            memcpy(decoder->key + block * d, support, d * sizeof *key);
        qcdfr_ct_set_bits(decoder->ring, decoder->columns + block * decoder->words, support, d, 0);
    }
}

void qcdfr_ct_set_choices(qcdfr_ct_decoder *decoder, qcdfr_seed seed, uint64_t trial) {
    decoder->progress->seed = seed;
    decoder->progress->trial = trial;
}

void qcdfr_ct_start(qcdfr_ct_decoder *decoder, const uint64_t *syndrome) {
    const size_t words = decoder->words;
    memcpy(decoder->first_syndrome, syndrome, ct_words(decoder->code.r) * sizeof *syndrome);
    memcpy(decoder->syndrome, decoder->first_syndrome, words * sizeof *syndrome);
    memset(decoder->guess, 0, decoder->code.n0 * words * sizeof *syndrome);
    const uint32_t weight = decoder->rotator->kernels->weight(decoder->syndrome, words);
    decoder->progress->iteration = 0;
    decoder->progress->status =
        (qcdfr_status){.syndrome_weight = weight, .initial_syndrome_weight = weight};
}

void qcdfr_ct_guess(const qcdfr_ct_decoder *decoder, uint64_t *guess) {
    const size_t words = ct_words(decoder->code.r);
    for (size_t block = 0; block < decoder->code.n0; block++)
        memcpy(guess + block * words, decoder->guess + block * decoder->words,
               words * sizeof *guess);
}

const qcdfr_status *qcdfr_ct_status(const qcdfr_ct_decoder *decoder) {
    return &decoder->progress->status;
}

static bool reveals_more_to_do(const qcdfr_ct_decoder *decoder) {
    uint64_t unexplained = ct_is_unexplained(decoder);
    ct_reveal(&unexplained, sizeof unexplained);
    return unexplained;
}

uint64_t qcdfr_ct_decode(qcdfr_ct_decoder *decoder, const uint64_t *syndrome, uint64_t *guess,
                         qcdfr_ct_form form) {
    qcdfr_ct_start(decoder, syndrome);
    while ((form == CT_FIXED || reveals_more_to_do(decoder)) && qcdfr_ct_iterate(decoder)) {}
    qcdfr_ct_guess(decoder, guess);
    return ~ct_is_unexplained(decoder);
}
