#include "probes.h"

#include <string.h>

#include "held_checks.h"

struct prober {
    uint8_t *checks; /* a byte for each, twice over so that no index wraps */
    /* The only positions whose counters can reach the `prospect_cutoff`, if there is one. */
    set_word *prospects;
    uint64_t inverse_d;
};

prober *qcdfr_new_prober(qcdfr_decoder *decoder) {
    prober *self = qcdfr_scratch(&decoder->arena, sizeof *self);
    if (!self) return NULL;
    self->checks = qcdfr_state(&decoder->arena, (size_t)2 * decoder->code.r);
    self->prospects = qcdfr_scratch(&decoder->arena, set_bytes(decoder));
    self->inverse_d = inverse_of(decoder->code.d);
    return self;
}

void qcdfr_start_probing(qcdfr_decoder *decoder, prober *self) {
    qcdfr_unpack_syndrome(decoder, self->checks);
    memcpy(self->checks + decoder->code.r, self->checks, decoder->code.r);
}

/* Called once the probes have cost as much as this does. */
static NOINLINE void renew_prospects(qcdfr_decoder *decoder, prober *self) {
    qcdfr_packed *packed = decoder->packed;
    const uint32_t threshold = decoder->status.threshold, dip = decoder->code.d / 64;
    packed->of_instance.counted_probes = 0;
    if (!may_try_proof(decoder, 0, 1) || threshold < qcdfr_likely_held(decoder, 5) + dip ||
        !take_shortcut(&decoder->shortcuts, SHORTCUT_ONLY_PROSPECTS))
        return;
    qcdfr_find_held_checks(decoder);
    qcdfr_select_by_held(decoder, threshold - dip, self->prospects);
    packed->kernels->sets.copy_within(&packed->layout, self->prospects, packed->residual,
                                      packed->residual);
    packed->of_instance.prospect_cutoff = threshold - dip;
}

static NOINLINE bool count_and_flip(qcdfr_decoder *decoder, prober *self, uint32_t position) {
    qcdfr_packed *packed = decoder->packed;
    const uint32_t r = decoder->code.r, d = decoder->code.d;
    const uint32_t block = divide(position, packed->inverse_r), index = position - block * r;
    const uint32_t *support = decoder->key + (size_t)block * d;
    uint8_t *checks = self->checks;
    uint32_t counter = 0, i = 0;
    for (; i + 8 <= d; i += 8) counter += sum_of_eight(checks + index, support + i);
    for (; i < d; i++) {
        counter += checks[index + support[i]];
        KEEP_SCALAR(counter);
    }
    if (counter < decoder->status.threshold) {
        if (++packed->of_instance.counted_probes > packed->layout.set_words / 2)
            renew_prospects(decoder, self);
        return false;
    }
    for (i = 0; i < d; i++) {
        const uint32_t check = check_of(index, support[i], r);
        checks[check + r] = checks[check] ^= 1;
    }
    *packed->syndrome_is_stale = true; /* probes seldom need it */
    qcdfr_flip_counted(decoder, position, counter);
    return true;
}

static inline bool is_ruled_out(const qcdfr_decoder *decoder, const prober *self, uint32_t bit) {
    /* A cutoff of 0 stands for none. */
    return decoder->packed->of_instance.prospect_cutoff - 1 < decoder->status.threshold &&
           !(self->prospects[bit / 64] >> bit % 64 & 1);
}

bool qcdfr_probe_each(qcdfr_decoder *decoder, prober *self, const uint32_t *positions,
                      uint32_t count) {
    bool flipped = false;
    for (uint32_t i = 0; i < count && !syndrome_is_explained(decoder); i++)
        if (!is_ruled_out(decoder, self, bit_of(decoder->packed, positions[i])))
            flipped |= count_and_flip(decoder, self, positions[i]);
    return flipped;
}

/* The decoder's stream, read in batches so that no branch depends on a single word. */
enum { BATCH_WORDS = 64 };
typedef struct {
    stream source;
    uint32_t words[BATCH_WORDS + SPARE_DRAWS];
} batch;

/* Bit i of the result is set if word i, as a draw of a check, gives an unsatisfied one. */
static NOINLINE uint64_t refill(const qcdfr_decoder *decoder, const uint8_t *checks, batch *draws) {
    decoder->packed->kernels->draws.random_blocks(&draws->source, draws->source.counter[0],
                                                  BATCH_WORDS / 8, draws->words);
    draws->source.counter[0] += BATCH_WORDS / 8;
    const uint64_t r = decoder->code.r;
    uint64_t unsatisfied = 0;
#pragma GCC unroll 16
    for (size_t i = BATCH_WORDS; i-- > 0;) {
        unsatisfied = 2 * unsatisfied + checks[draws->words[i] * r >> 32];
        KEEP_SCALAR(unsatisfied);
    }
    return unsatisfied;
}

/* Which words of a batch are left that give an unsatisfied check, and which word comes next. */
typedef struct {
    uint64_t unsatisfied;
    uint32_t next;
} batch_cursor;

/* As draw_unsatisfied. */
static inline uint32_t draw_check(const qcdfr_decoder *decoder, const uint8_t *checks, batch *draws,
                                  batch_cursor *at) {
    for (;;) {
        while (!at->unsatisfied) at->unsatisfied = refill(decoder, checks, draws);
        const uint32_t word = __builtin_ctzll(at->unsatisfied);
        const uint64_t product = (uint64_t)draws->words[word] * decoder->code.r;
        *at = (batch_cursor){at->unsatisfied & (at->unsatisfied - 1), word + 1};
        if (is_fair(product, decoder->code.r)) return product >> 32;
    }
}

/* As stream_below. */
static inline uint32_t draw_below(const qcdfr_decoder *decoder, const uint8_t *checks, batch *draws,
                                  batch_cursor *at, uint32_t bound) {
    for (;;) {
        if (at->next == BATCH_WORDS) *at = (batch_cursor){refill(decoder, checks, draws), 0};
        at->unsatisfied &= ~((uint64_t)1 << at->next);
        const uint64_t product = (uint64_t)draws->words[at->next++] * bound;
        if (is_fair(product, bound)) return product >> 32;
    }
}

static bool any_counter_reaches(qcdfr_decoder *decoder, uint32_t threshold) {
    qcdfr_select(decoder, threshold, NULL, decoder->flips);
    return !qcdfr_is_empty(decoder, decoder->flips);
}

void qcdfr_probe_until_flip(qcdfr_decoder *decoder, prober *self, bool whole_checks) {
    const uint32_t row_weight = decoder->code.n0 * decoder->code.d;
    /* It is rare that no position can flip, so all counters are taken to test that only after
     * the probes that missed have cost as much. */
    const uint32_t misses_before_full_count = 4 * decoder->packed->layout.set_words;
    const qcdfr_packed *packed = decoder->packed;
    const uint32_t r = decoder->code.r, *key = qcdfr_sorted_key(decoder);
    batch draws;
    batch_cursor at = {0};
    draws.source = decoder_stream(decoder);
    for (uint64_t misses = 0;;) {
        const uint32_t check = draw_check(decoder, self->checks, &draws, &at);
        const uint32_t first =
            whole_checks ? 0 : draw_below(decoder, self->checks, &draws, &at, row_weight);
        for (uint32_t number = first; number < (whole_checks ? row_weight : first + 1); number++) {
            const uint32_t block = divide(number, self->inverse_d);
            const uint32_t index = check_of(check, r - key[number], r);
            if (!is_ruled_out(decoder, self, bit_in_block(packed, block, index)) &&
                count_and_flip(decoder, self, block * r + index))
                return;
            if (++misses == misses_before_full_count &&
                !any_counter_reaches(decoder, decoder->status.threshold)) {
                decoder->status.gave_up = true;
                return;
            }
        }
    }
}
