/* One iteration of a constant-time decoder. Once the syndrome is explained, the same work is done
 * with a threshold that no counter reaches. */
#include "decoder_state.h"
#include "qcdfr/stream.h"

static const uint32_t UNREACHABLE = INT32_MAX;

static uint32_t unless_over(const qcdfr_ct_decoder *decoder, uint32_t threshold) {
    return (uint32_t)ct_select(ct_is_unexplained(decoder), threshold, UNREACHABLE);
}

/* Visits every step of a node over a secret input, and so every node below it. */
static uint32_t look_up(const int32_t *nodes, const int32_t *node, const table_inputs *inputs) {
    const int32_t input = node[0], steps = node[1], *starts = node + 2, *outcomes = starts + steps;
    const uint32_t value = inputs->of[input];
    int32_t step = 0, end = steps;
    if (input == INPUT_ITERATION || input == INPUT_STAGE) {
        while (step + 1 < steps && (uint32_t)starts[step + 1] <= value) step++;
        end = step + 1;
    }
    uint64_t found = 0;
    for (; step < end; step++) {
        const int32_t outcome = outcomes[step];
        const uint32_t here =
            outcome < 0 ? look_up(nodes, nodes - outcome, inputs) : (uint32_t)outcome;
        found = ct_select(ct_is_less(value, (uint32_t)starts[step]), found, here);
    }
    return (uint32_t)found;
}

static uint32_t counted_weight(const qcdfr_ct_decoder *decoder) {
    return decoder->code.d - decoder->left_out;
}

static const uint32_t *counted_support(const qcdfr_ct_decoder *decoder, size_t block) {
    return (decoder->left_out ? decoder->counted : decoder->key) + block * counted_weight(decoder);
}

static uint64_t *planes_of(const qcdfr_ct_decoder *decoder, size_t block) {
    return decoder->counters + block * ct_planes(decoder->code.d) * decoder->words;
}

static void leave_some_out(qcdfr_ct_decoder *decoder) {
    const ct_progress *progress = decoder->progress;
    const uint32_t d = decoder->code.d;
    uint32_t *kept = decoder->counted;
    stream choices =
        stream_open(progress->seed, STREAM_DECODER, progress->trial, progress->iteration);
    for (uint32_t block = 0; block < decoder->code.n0; block++) {
        const uint32_t first = stream_below(&choices, d);
        for (uint32_t i = decoder->left_out; i < d; i++)
            *kept++ = decoder->key[block * d + (first + i) % d];
    }
}

static void count_all(qcdfr_ct_decoder *decoder) {
    qcdfr_ct_load(decoder->rotator, decoder->syndrome);
    for (size_t block = 0; block < decoder->code.n0; block++)
        qcdfr_ct_count(decoder->rotator, planes_of(decoder, block), counted_support(decoder, block),
                       counted_weight(decoder));
}

static uint32_t largest_counter(const qcdfr_ct_decoder *decoder) {
    uint32_t largest = 0;
    for (size_t block = 0; block < decoder->code.n0; block++) {
        const uint32_t here = decoder->rotator->kernels->largest(
            decoder->rotator, planes_of(decoder, block), ct_planes(counted_weight(decoder)));
        largest = (uint32_t)ct_select(ct_is_less(largest, here), here, largest);
    }
    return largest;
}

static void select_in(const qcdfr_ct_decoder *decoder, size_t block, uint64_t *out,
                      const uint64_t *among, uint32_t threshold) {
    decoder->rotator->kernels->at_least(decoder->rotator, out, among, planes_of(decoder, block),
                                        ct_planes(counted_weight(decoder)), threshold);
}

static void add_to(uint64_t *restrict sum, const uint64_t *restrict term, size_t words) {
    for (size_t i = 0; i < words; i++) sum[i] ^= term[i];
}

static void flip(qcdfr_ct_decoder *decoder, size_t block, const uint64_t *flips) {
    const uint32_t d = decoder->code.d;
    add_to(decoder->guess + block * decoder->words, flips, decoder->words);
    if (decoder->multiplies_densely) {
        const uint64_t *column = decoder->columns + block * decoder->words;
        qcdfr_ct_multiply(decoder->ring, decoder->product, flips, column);
        add_to(decoder->syndrome, decoder->product, decoder->words);
        return;
    }
    qcdfr_ct_load(decoder->rotator, flips);
    qcdfr_ct_add_sparse_product(decoder->rotator, decoder->syndrome, decoder->key + block * d, d);
}

static void weigh(qcdfr_ct_decoder *decoder) {
    const qcdfr_ct_flip_kernels *kernels = decoder->rotator->kernels;
    qcdfr_status *status = &decoder->progress->status;
    status->syndrome_weight = kernels->weight(decoder->syndrome, decoder->words);
    status->guess_weight = kernels->weight(decoder->guess, decoder->code.n0 * decoder->words);
}

static void parallel_step(qcdfr_ct_decoder *decoder, uint32_t threshold, bool notes_gray) {
    const uint32_t gap = decoder->gray_gap;
    const uint32_t lower = (threshold - gap) & ~(uint32_t)ct_is_less(threshold, gap);
    for (size_t block = 0; block < decoder->code.n0; block++) {
        uint64_t *black = decoder->black + block * decoder->words;
        uint64_t *gray = decoder->gray + block * decoder->words;
        select_in(decoder, block, black, decoder->rotator->ones, threshold);
        if (notes_gray) {
            select_in(decoder, block, gray, decoder->rotator->ones, lower);
            add_to(gray, black, decoder->words);
        }
        flip(decoder, block, black);
    }
    weigh(decoder);
}

static void masked_step(qcdfr_ct_decoder *decoder, const uint64_t *among) {
    const uint32_t threshold = unless_over(decoder, decoder->masked_threshold);
    count_all(decoder);
    for (size_t block = 0; block < decoder->code.n0; block++) {
        select_in(decoder, block, decoder->flips, among + block * decoder->words, threshold);
        flip(decoder, block, decoder->flips);
    }
    weigh(decoder);
}

static void sequential_step(qcdfr_ct_decoder *decoder, uint32_t threshold) {
    qcdfr_ct_rotator *rotator = decoder->rotator;
    for (size_t block = 0; block < decoder->code.n0; block++) {
        const size_t offset = block * decoder->words;
        qcdfr_ct_set_bits(decoder->ring, decoder->flips, counted_support(decoder, block),
                          counted_weight(decoder), 0);
        qcdfr_ct_load(rotator, decoder->flips);
        qcdfr_ct_double(decoder->doubled_column, decoder->columns + offset, decoder->code.r);
        rotator->kernels->probe_in_order(rotator, decoder->syndrome, decoder->guess + offset,
                                         rotator->doubled, decoder->doubled_column, threshold);
    }
    weigh(decoder);
}

static void restart(qcdfr_ct_decoder *decoder, uint64_t wanted) {
    for (size_t i = 0; i < decoder->words; i++)
        decoder->syndrome[i] = ct_select(wanted, decoder->first_syndrome[i], decoder->syndrome[i]);
    for (size_t i = 0; i < decoder->code.n0 * decoder->words; i++) decoder->guess[i] &= ~wanted;
    weigh(decoder);
}

bool qcdfr_ct_iterate(qcdfr_ct_decoder *decoder) {
    ct_progress *progress = decoder->progress;
    qcdfr_status *status = &progress->status;
    if (progress->iteration == decoder->cap) return false;
    const uint32_t done = progress->iteration++, period = decoder->attempt_iterations;
    const uint64_t is_needed = ct_is_unexplained(decoder);
    const bool wants_largest = decoder->threshold.reads[INPUT_LARGEST_COUNTER];

    if (period && done && done % period == 0) restart(decoder, is_needed);
    if (decoder->left_out) leave_some_out(decoder);
    if (wants_largest || !decoder->sequential) count_all(decoder);
    table_inputs inputs = inputs_from(status);
    inputs.of[INPUT_ITERATION] = progress->iteration;
    inputs.of[INPUT_STAGE] = period ? done / period : 0;
    inputs.of[INPUT_LARGEST_COUNTER] = wants_largest ? largest_counter(decoder) : 0;
    const uint32_t threshold = look_up(decoder->threshold.nodes, decoder->threshold.nodes, &inputs);

    if (decoder->sequential)
        sequential_step(decoder, unless_over(decoder, threshold));
    else
        parallel_step(decoder, unless_over(decoder, threshold), done < decoder->gray_rounds);
    if (done < decoder->black_rounds) masked_step(decoder, decoder->black);
    if (done < decoder->gray_rounds) masked_step(decoder, decoder->gray);

    status->iterations += is_needed & 1;
    status->threshold = (uint32_t)ct_select(is_needed, threshold, status->threshold);
    if (progress->iteration == decoder->last_attempt_ends) status->gave_up = is_needed & 1;
    return true;
}
