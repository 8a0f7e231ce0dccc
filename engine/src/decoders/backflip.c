#include <string.h>

#include "packed.h"
#include "sort.h"

enum { MAX_LEVELS = MAX_THRESHOLDS - 1 };

typedef struct {
    qcdfr_table threshold, levels;
    uint32_t level_count, levels_are_relative;
    /* Set i % ring_size holds the flips that expire in iteration i. */
    set_word *ring;
    uint32_t ring_size;
    set_word *reaching; /* the flips, then a set for each level */
} backflip;

static void create(qcdfr_decoder *decoder) {
    backflip *self = decoder->kind_data;
    self->threshold = decoder_table(decoder, "threshold");
    self->levels = decoder_table(decoder, "levels");
    self->level_count = decoder_number(decoder, "level_count", 0, MAX_LEVELS);
    self->levels_are_relative = decoder_number(decoder, "levels_are_relative", 0, 1);
    self->ring_size = self->level_count + 2;
    self->ring = qcdfr_state(&decoder->arena, self->ring_size * set_bytes(decoder));
    self->reaching = qcdfr_scratch(&decoder->arena, (1 + self->level_count) * set_bytes(decoder));
}

static void start(qcdfr_decoder *decoder) {
    const backflip *self = decoder->kind_data;
    memset(self->ring, 0, self->ring_size * set_bytes(decoder));
}

static set_word *expiring_after(const qcdfr_decoder *decoder, uint32_t ttl) {
    const backflip *self = decoder->kind_data;
    const size_t index = (decoder->status.iterations + ttl) % self->ring_size;
    return self->ring + index * decoder->packed->layout.set_words;
}

/* Fills `reaching`, each set within the one before. */
static void grade_counters(qcdfr_decoder *decoder) {
    const backflip *self = decoder->kind_data;
    const uint32_t threshold = decoder->status.threshold;
    table_inputs inputs = inputs_from(&decoder->status);
    uint32_t levels[MAX_THRESHOLDS] = {threshold};
    for (uint32_t i = 0; i < self->level_count; i++) {
        inputs.of[INPUT_STAGE] = i;
        const uint32_t level =
            qcdfr_look_up(&self->levels, &inputs) + (self->levels_are_relative ? threshold : 0);
        levels[1 + i] = level > threshold ? level : threshold;
    }
    sort_indices(levels + 1, self->level_count);
    qcdfr_select_levels(decoder, levels, 1 + self->level_count, self->reaching);
}

static void note_expiries(qcdfr_decoder *decoder) {
    const backflip *self = decoder->kind_data;
    const qcdfr_packed *packed = decoder->packed;
    const size_t levels = self->level_count, stride = packed->layout.set_words;
    set_word *expiring[MAX_LEVELS + 2], *now = expiring_after(decoder, 0);
    for (uint32_t level = 0; level <= levels; level++)
        expiring[level] = expiring_after(decoder, level + 1);
    const uint32_t count =
        packed->kernels->find_words(&packed->layout, self->reaching, packed->words);
    for (uint32_t i = 0; i < count; i++) {
        const size_t w = packed->words[i];
        const uint64_t untouched = ~self->reaching[w];
        uint64_t young = self->reaching[w] & ~(packed->residual[w] ^ packed->error[w]);
        now[w] &= untouched;
        for (size_t level = 0; level < levels; level++) {
            const uint64_t longer = young & self->reaching[(1 + level) * stride + w];
            expiring[level][w] = (expiring[level][w] & untouched) | (young ^ longer);
            young = longer;
        }
        expiring[levels][w] = young;
    }
}

static void step(qcdfr_decoder *decoder) {
    const backflip *self = decoder->kind_data;
    qcdfr_status *status = &decoder->status;
    status->threshold = qcdfr_threshold(decoder, &self->threshold, inputs_from(status));
    grade_counters(decoder);
    note_expiries(decoder);
    qcdfr_flip(decoder, self->reaching);
    if (syndrome_is_explained(decoder)) return;
    qcdfr_flip(decoder, expiring_after(decoder, 0));
    memset(expiring_after(decoder, 0), 0, set_bytes(decoder));
}

const qcdfr_kind qcdfr_fast_backflip = {sizeof(backflip), create, start, step};
