/* Keys whose multiplicities, and perhaps Fourier coefficients, are below limits.
 *
 * A block's own distances do not depend on the other blocks, so each is drawn until it passes by
 * itself. If two blocks fail together, all are discarded: keeping one would favour the blocks
 * that have few partners. */
#include <string.h>

#include "qcdfr/fourier.h"
#include "sampler.h"

/* Far beyond what the Python package lets a filter cost. */
static const uint64_t MOST_PAIRS = (uint64_t)1 << 36;
/* Up to this r a draw takes 16 bits of the stream, not 32. */
enum { LARGEST_SHORT_BOUND = 4096 };

typedef struct {
    qcdfr_candidates batch; /* its threshold is that within a block */
    uint32_t cross_threshold;
    qcdfr_fourier_filter *fourier;
    /* Without kernels, a batch is one candidate, and its multiplicities are tallied pair by pair.
     */
    const qcdfr_kernels *kernels;
    uint8_t *kept_strings; /* of the blocks that have passed so far */
    uint16_t *tallies;
    uint32_t halves; /* what is left of the stream's latest word */
    bool has_unused_half;
} filter;

/* The kernels would count a distance of r/2 twice, and are slow on very sparse supports. */
static bool kernels_suit(uint32_t r, uint32_t d, uint32_t threshold) {
    return r % 2 && r <= 64 * d && r <= LARGEST_SHORT_BOUND && d <= 16 * POOL_BLOCKS &&
           threshold <= MOST_ROTATIONS;
}

void qcdfr_create_filtered(qcdfr_sampler *sampler, const qcdfr_spec *spec,
                           family_settings *settings) {
    qcdfr_arena *arena = &sampler->arena;
    filter *self = settings->scratch = qcdfr_scratch(arena, sizeof *self);
    if (!self) return;
    const uint32_t r = sampler->code.r, d = sampler->code.d;
    qcdfr_candidates *batch = &self->batch;
    *batch = (qcdfr_candidates){
        .r = r, .d = d, .threshold = qcdfr_number(arena, spec, "threshold", 1, UINT16_MAX)};
    self->cross_threshold = qcdfr_find_setting(spec, "cross_threshold")
                                ? qcdfr_number(arena, spec, "cross_threshold", 1, UINT16_MAX)
                                : batch->threshold;
    self->fourier = qcdfr_new_fourier_filter(arena, &sampler->code, spec);
    batch->stride = (size_t)(d + CANDIDATE_STEP - 1) / CANDIDATE_STEP * CANDIDATE_STEP;
    batch->supports = qcdfr_scratch(arena, sizeof(uint32_t) * CANDIDATES * batch->stride);
    self->tallies = qcdfr_scratch(arena, r * sizeof *self->tallies);
    if (batch->threshold == self->cross_threshold && kernels_suit(r, d, batch->threshold))
        self->kernels = sampler->kernels;
    if (!self->kernels) return;
    batch->string_bytes = (size_t)((r / 4 + 8) / MAX_VECTOR_BYTES + 2) * MAX_VECTOR_BYTES;
    batch->strings = qcdfr_scratch(arena, CANDIDATES * batch->string_bytes);
    batch->pool =
        qcdfr_scratch(arena, sizeof(uint16_t) * (batch->stride + (size_t)16 * POOL_BLOCKS));
    self->kept_strings = qcdfr_scratch(arena, sampler->code.n0 * batch->string_bytes);
    batch->distances = qcdfr_scratch(arena, batch->string_bytes);
    batch->places = qcdfr_scratch(arena, batch->stride / CANDIDATE_STEP * sizeof *batch->places);
    batch->bounds = qcdfr_scratch(arena, sizeof(uint16_t) * batch->stride);
    batch->unfair_below = qcdfr_scratch(arena, sizeof(uint16_t) * batch->stride);
    if (arena->error.problem) return;
    for (uint32_t i = 1; i <= r / 2; i++) batch->distances[i / 8] |= 1 << i % 8;
    for (uint32_t i = 0; i < d; i++) {
        batch->bounds[i] = (uint16_t)(r - d + 1 + i);
        batch->unfair_below[i] = (uint16_t)(0x10000 % batch->bounds[i]);
    }
}

/* stream_below, on 16 bits. */
static uint32_t short_draw_below(filter *self, stream *draws, uint32_t bound) {
    for (;;) {
        self->halves = self->has_unused_half ? self->halves >> 16 : stream_word(draws);
        self->has_unused_half ^= true;
        const uint32_t product = (self->halves & UINT16_MAX) * bound, low = product & UINT16_MAX;
        if (low >= bound || low >= 0x10000 % bound) return product >> 16;
    }
}

static void draw_one_candidate(qcdfr_sampler *sampler, filter *self, stream *draws) {
    const uint32_t r = self->batch.r, d = self->batch.d;
    uint32_t *support = self->batch.supports;
    if (r > LARGEST_SHORT_BOUND) {
        qcdfr_draw_subset(sampler, draws, r, d, support);
        return;
    }
    memset(sampler->taken, 0, (r / 64 + 1) * sizeof *sampler->taken);
    for (uint32_t i = 0, bound = r - d + 1; i < d; i++, bound++)
        support[i] = take_member(sampler->taken, short_draw_below(self, draws, bound), bound);
}

static bool distances_reach(const filter *self, const uint32_t *h) {
    const uint32_t r = self->batch.r;
    memset(self->tallies, 0, (r / 2 + 1) * sizeof *self->tallies);
    for (uint32_t i = 1; i < self->batch.d; i++)
        for (uint32_t j = 0; j < i; j++) {
            const uint32_t apart = h[i] > h[j] ? h[i] - h[j] : h[j] - h[i];
            if (++self->tallies[apart < r - apart ? apart : r - apart] == self->batch.threshold)
                return true;
        }
    return false;
}

static bool shifts_reach(const filter *self, const uint32_t *a, const uint32_t *b) {
    const uint32_t r = self->batch.r;
    memset(self->tallies, 0, r * sizeof *self->tallies);
    for (uint32_t i = 0; i < self->batch.d; i++)
        for (uint32_t j = 0; j < self->batch.d; j++)
            if (++self->tallies[a[i] - b[j] + (a[i] < b[j] ? r : 0)] == self->cross_threshold)
                return true;
    return false;
}

/* Sets bit i if candidate i of the next batch passes by its own distances. */
static uint32_t draw_batch(qcdfr_sampler *sampler, filter *self, stream *draws) {
    if (self->kernels) return self->kernels->draws.draw_candidates(&self->batch, draws);
    draw_one_candidate(sampler, self, draws);
    return !distances_reach(self, self->batch.supports);
}

static bool fails_with_block(const qcdfr_sampler *sampler, const filter *self, size_t candidate,
                             size_t block) {
    const qcdfr_candidates *batch = &self->batch;
    if (!self->kernels) return shifts_reach(self, batch->supports, sampler->key + block * batch->d);
    return self->kernels->draws.shifts_reach(batch, candidate,
                                             self->kept_strings + block * batch->string_bytes);
}

bool qcdfr_draw_filtered(qcdfr_sampler *sampler, const family_settings *settings, stream *draws) {
    filter *self = settings->scratch;
    qcdfr_candidates *batch = &self->batch;
    const size_t d = batch->d;
    size_t kept = 0;
    batch->pool_used = batch->pool_filled = 0;
    self->has_unused_half = false;
    for (uint64_t pairs = 0; pairs < MOST_PAIRS;
         pairs += (self->kernels ? CANDIDATES : 1) * (d * d + 64)) {
        for (uint32_t passed = draw_batch(sampler, self, draws); passed; passed &= passed - 1) {
            const size_t candidate = __builtin_ctz(passed);
            size_t fitting = 0;
            while (fitting < kept && !fails_with_block(sampler, self, candidate, fitting))
                fitting++;
            if (fitting < kept) {
                kept = 0;
                continue;
            }
            memcpy(sampler->key + kept * d, batch->supports + candidate * batch->stride,
                   d * sizeof(uint32_t));
            if (self->kernels)
                memcpy(self->kept_strings + kept * batch->string_bytes,
                       batch->strings + candidate * batch->string_bytes, batch->string_bytes);
            if (++kept < sampler->code.n0) continue;
            if (!self->fourier || qcdfr_passes_fourier_filter(self->fourier, sampler->key))
                return true;
            kept = 0;
        }
    }
    return false;
}
