/* Decoding a particle, and what that ended on. */
#include "particle.h"

void start_particle(instance_space *space, const particle *p) {
    const qcdfr_instance instance = instance_of(space, p);
    qcdfr_decoder_start_near(space->simulator.decoder, &instance);
}

bool finish_particle(instance_space *space) {
    qcdfr_decoder_finish(space->simulator.decoder);
    space->decodings++;
    return space->simulator.status->residual_weight;
}

/* Most failures in a floor end within a word of N, which is quick to see. Returns how many words
 * hold the whole residual. */
static uint32_t count_holding_words(const instance_space *space, const uint32_t *key,
                                    uint32_t weight) {
    const uint32_t r = space->code.r, d = space->code.d, *residual = space->simulator.residual;
    const uint32_t block = residual[0] / r, index = residual[0] % r;
    if (weight > d || residual[weight - 1] / r != block) return 0;
    const uint32_t *support = key + (size_t)block * d;
    uint32_t count = 0;
    for (uint32_t j = 0; j < d; j++) {
        const uint32_t shift = difference_modulo(index, support[j], r);
        uint32_t held = 1;
        while (held < weight &&
               contains(support, d, difference_modulo(residual[held] - block * r, shift, r)))
            held++;
        count += held == weight;
    }
    return count;
}

/* Whether one word of N is nearer to the residual than zero and than every other word. The residual
 * must have more than d / 2 positions. */
static bool has_nearest_word(instance_space *space, const uint32_t *key, uint32_t weight) {
    const uint32_t holding = count_holding_words(space, key, weight);
    if (holding) return holding == 1;
    const uint32_t r = space->code.r, d = space->code.d, *residual = space->simulator.residual;
    uint16_t *overlaps = space->tallies;
    uint32_t largest = d / 2, words_at_largest = 0;
    for (uint32_t first = 0, end = 0; first < weight; first = end) {
        const uint32_t block = residual[first] / r, *support = key + (size_t)block * d;
        while (end < weight && residual[end] < (block + 1) * r) end++;
        if (end - first < largest) continue;
        memset(overlaps, 0, r * sizeof *overlaps);
        for (uint32_t i = first; i < end; i++) {
            uint32_t shifts[QCDFR_MAX_COLUMN_WEIGHT];
            for (uint32_t j = 0; j < d; j++)
                shifts[j] = difference_modulo(residual[i] - block * r, support[j], r);
            for (uint32_t j = 0; j < d; j++) {
                const uint32_t overlap = ++overlaps[shifts[j]];
                if (overlap < largest) continue;
                words_at_largest = overlap == largest ? words_at_largest + 1 : 1;
                largest = overlap;
            }
        }
    }
    return 2 * largest > d && words_at_largest == 1;
}

ending ending_of(instance_space *space, const particle *p) {
    const uint32_t weight = space->simulator.status->residual_weight;
    if (!weight) return DECODED;
    if (weight > diverged_above(&space->code)) return DIVERGED;
    if (2 * weight <= space->code.d) return OTHER_FAILURE;
    current_residual(&space->simulator);
    return has_nearest_word(space, p->positions, weight) ? NEAR_CODEWORD : OTHER_FAILURE;
}
