/* Keys in which every multiplicity is below a threshold.
 *
 * A block's own distances do not depend on the other blocks, so each is drawn until it passes by
 * itself. If two blocks fail together, all are discarded: keeping one would favour the blocks
 * that have few partners. */
#include <string.h>

#include "candidates.h"
#include "kernels/kernels.h"
#include "sampler.h"

/* Far beyond what the Python package lets a filter cost. */
static const uint64_t MOST_PAIRS = (uint64_t)1 << 36;
enum { BATCH = 12 };

typedef struct {
    candidates batch;
    uint32_t threshold;
    const qcdfr_kernels *kernels; /* NULL where multiplicities are tallied pair by pair */
    uint16_t *tallies;
} filter;

static bool rotations_suit(const qcdfr_kernels *kernels, const qcdfr_code *code,
                           uint32_t threshold) {
    if (!kernels || threshold > MOST_ROTATIONS || code->r > 64 * code->d) return false;
    /* They would count a distance of r/2 twice, and must not run on to a distance of r. */
    const uint32_t step = 8 * kernels->vector_bytes;
    return code->r % 2 && (code->r / 2 / step + 1) * step <= code->r;
}

/* The widest kernels whose vectors are not too wide for r. */
static const qcdfr_kernels *kernels_that_suit(const qcdfr_sampler *sampler, uint32_t threshold) {
    for (qcdfr_backend backend = sampler->backend; backend > QCDFR_REFERENCE; backend--) {
        const qcdfr_kernels *kernels = qcdfr_kernels_for(backend);
        if (rotations_suit(kernels, &sampler->code, threshold)) return kernels;
    }
    return NULL;
}

void qcdfr_create_filtered(qcdfr_sampler *sampler, const qcdfr_spec *spec,
                           family_settings *settings) {
    qcdfr_arena *arena = &sampler->arena;
    filter *self = settings->scratch = qcdfr_scratch(arena, sizeof *self);
    if (!self) return;
    self->threshold = qcdfr_number(arena, spec, "threshold", 1, UINT16_MAX);
    self->kernels = kernels_that_suit(sampler, self->threshold);
    self->batch = qcdfr_new_candidates(arena, &sampler->code, self->kernels ? BATCH : 1);
    self->tallies = qcdfr_scratch(arena, sampler->code.r * sizeof *self->tallies);
}

static bool distances_reach(const filter *self, const uint32_t *h) {
    const uint32_t r = self->batch.r;
    memset(self->tallies, 0, (r / 2 + 1) * sizeof *self->tallies);
    for (uint32_t i = 1; i < self->batch.d; i++)
        for (uint32_t j = 0; j < i; j++) {
            const uint32_t apart = h[i] > h[j] ? h[i] - h[j] : h[j] - h[i];
            if (++self->tallies[apart < r - apart ? apart : r - apart] == self->threshold)
                return true;
        }
    return false;
}

static bool shifts_reach(const filter *self, const uint32_t *a, const uint32_t *b) {
    const uint32_t r = self->batch.r;
    memset(self->tallies, 0, r * sizeof *self->tallies);
    for (uint32_t i = 0; i < self->batch.d; i++)
        for (uint32_t j = 0; j < self->batch.d; j++)
            if (++self->tallies[a[i] - b[j] + (a[i] < b[j] ? r : 0)] == self->threshold)
                return true;
    return false;
}

static bool rotations_reach(const filter *self, size_t candidate, const uint32_t *offsets,
                            uint32_t first) {
    return self->kernels->rotations_reach(self->batch.bits + candidate * self->batch.words, first,
                                          offsets, self->batch.d, self->threshold);
}

/* Sets bit i if candidate i passes by its own distances. */
static uint32_t test_own_distances(const filter *self) {
    const candidates *batch = &self->batch;
    if (!self->kernels) return !distances_reach(self, batch->supports);
    uint32_t passed = (1U << BATCH) - 1;
    for (uint32_t first = 0; first <= batch->r / 2; first += 8 * self->kernels->vector_bytes)
        for (uint32_t left = passed; left; left &= left - 1) {
            const uint32_t c = __builtin_ctz(left);
            passed ^= (uint32_t)rotations_reach(self, c, batch->supports + c * batch->stride,
                                                first ? first : 1)
                      << c;
        }
    return passed;
}

static bool fails_with_block(const filter *self, size_t candidate, const uint32_t *other) {
    if (!self->kernels) return shifts_reach(self, self->batch.supports, other);
    for (uint32_t first = 0; first < self->batch.r; first += 8 * self->kernels->vector_bytes)
        if (rotations_reach(self, candidate, other, first)) return true;
    return false;
}

bool qcdfr_draw_filtered(qcdfr_sampler *sampler, const family_settings *settings, stream *draws) {
    filter *self = settings->scratch;
    candidates *batch = &self->batch;
    const size_t d = batch->d;
    size_t kept = 0;
    empty_pool(batch);
    for (uint64_t pairs = 0; pairs < MOST_PAIRS; pairs += batch->count * (d * d + 64)) {
        qcdfr_draw_candidates(batch, draws);
        for (uint32_t passed = test_own_distances(self); passed; passed &= passed - 1) {
            const size_t candidate = __builtin_ctz(passed);
            size_t fitting = 0;
            while (fitting < kept && !fails_with_block(self, candidate, sampler->key + fitting * d))
                fitting++;
            if (fitting < kept) {
                kept = 0;
                continue;
            }
            memcpy(sampler->key + kept * d, batch->supports + candidate * batch->stride,
                   d * sizeof(uint32_t));
            if (++kept == sampler->code.n0) return true;
        }
    }
    return false;
}
