/* Drawing particles, and changing them. Every proposal is as likely as the one that undoes it. */
#include "base/process.h"
#include "particle.h"

/* Any JSON reader holds such a trial index exactly. */
enum { TRIAL_BITS = 48 };

static uint32_t placed(const particle_sampler *sampler, word_part part, uint32_t key_position) {
    const uint32_t r = sampler->code.r;
    return part.to * r + difference_modulo(key_position, r - part.shift, r);
}

static bool is_in_word(const particle_sampler *sampler, particle *p, uint32_t position) {
    const uint32_t r = sampler->code.r, d = sampler->code.d;
    for (const word_part *part = p->word; part < p->word + p->part_count; part++)
        if (position / r == part->to)
            return contains(key_of(p) + (size_t)part->from * d, d,
                            difference_modulo(position % r, part->shift, r));
    return false;
}

/* Block 0 of a gathered error lists the first position of its window, which stays where it is,
 * then the rest of the window, and then what lies outside it. */
static uint32_t any_gathered_position(const particle_sampler *sampler, generator *random,
                                      particle *p, uint32_t slot) {
    const uint32_t r = sampler->code.r, window = (uint32_t)sampler->error_window;
    const uint32_t first = error_of(sampler, p)[0];
    if (!slot) return first;
    const bool is_inside = slot + (uint32_t)sampler->errors_outside < p->t / sampler->code.n0;
    return (first + (is_inside ? 1 + random_below(random, window - 1)
                               : window + random_below(random, r - window))) %
           r;
}

/* A uniform position among those that error number `slot` may take, which may be in use. */
static uint32_t any_position(const particle_sampler *sampler, generator *random, particle *p,
                             uint32_t slot) {
    const qcdfr_code *code = &sampler->code;
    if (sampler->error_window > 0 && slot < p->t / code->n0)
        return any_gathered_position(sampler, random, p, slot);
    if (slot < p->overlap) {
        const word_part part = p->word[random_below(random, p->part_count)];
        return placed(sampler, part,
                      key_of(p)[part.from * code->d + random_below(random, code->d)]);
    }
    for (;;) {
        /* A split error lists its blocks in turn, from that of the pinned word on. */
        const uint32_t position =
            sampler->has_split_errors
                ? (p->word[0].to + slot / (p->t / code->n0)) % code->n0 * code->r +
                      random_below(random, code->r)
                : random_below(random, code->n0 * code->r);
        if (!is_in_word(sampler, p, position)) return position;
    }
}

static void fill_slot(const particle_sampler *sampler, generator *random, particle *p,
                      uint32_t slot, uint32_t filled) {
    uint32_t *error = error_of(sampler, p), position = 0;
    do position = any_position(sampler, random, p, slot);
    while (contains(error, filled, position));
    error[slot] = position;
}

static void pin_word(const particle_sampler *sampler, generator *random, particle *p) {
    const uint32_t shift = random_below(random, sampler->code.r);
    p->part_count = word_part_count(sampler);
    if (sampler->family_set == SET_2N) {
        p->word[0] = (word_part){0, 0, shift};
        p->word[1] = (word_part){1, 1, random_below(random, sampler->code.r)};
    } else if (sampler->family_set == SET_C) {
        p->word[0] = (word_part){1, 0, shift};
        p->word[1] = (word_part){0, 1, shift};
    } else {
        const uint32_t block = random_below(random, sampler->code.n0);
        const uint32_t from = sampler->family_set == SET_HALF_CODEWORD ? 1 - block : block;
        p->word[0] = (word_part){from, block, shift};
    }
}

void draw_particle(particle_sampler *sampler, generator *random, uint32_t t, int32_t overlap,
                   particle *p) {
    const qcdfr_code *code = &sampler->code;
    *p = (particle){.trial = random_word(random) >> (64 - TRIAL_BITS), .t = t};
    const qcdfr_instance *drawn = qcdfr_sample(sampler->engine_sampler, p->trial);
    if (!drawn) fail(EXIT_BAD_INPUT, "almost no key meets the family's condition; loosen it");
    memcpy(key_of(p), drawn->key, sizeof(uint32_t) * code->n0 * code->d);
    memcpy(noise_of(sampler, p), drawn->noise, sizeof(uint32_t) * code->noise);
    uint32_t filled = 0;
    if (overlap < 0) {
        filled = code->t;
        memcpy(error_of(sampler, p), drawn->error, sizeof(uint32_t) * filled);
    } else {
        pin_word(sampler, random, p);
        p->overlap = (uint32_t)overlap;
    }
    for (; filled < t; filled++) fill_slot(sampler, random, p, filled, filled);
}

static bool replace_unless_used(uint32_t *support, uint32_t size, uint32_t slot,
                                uint32_t position) {
    if (contains(support, size, position)) return false;
    support[slot] = position;
    return true;
}

/* The pinned word moves with the key, and takes along an error that lies in it. */
static bool move_word(const particle_sampler *sampler, particle *p, uint32_t block, uint32_t from,
                      uint32_t to) {
    uint32_t *error = error_of(sampler, p);
    for (const word_part *part = p->word; part < p->word + p->part_count; part++) {
        if (part->from != block) continue;
        if (contains(error, p->t, placed(sampler, *part, to))) return false;
        for (uint32_t i = 0; i < p->overlap; i++)
            if (error[i] == placed(sampler, *part, from)) error[i] = placed(sampler, *part, to);
    }
    return true;
}

static bool move_key(particle_sampler *sampler, generator *random, particle *p, uint32_t slot) {
    const key_density *density = &sampler->density;
    const uint32_t d = sampler->code.d, block = slot / d;
    uint32_t *key = key_of(p);
    const uint32_t from = key[slot], to = random_below(random, sampler->code.r);
    if (!replace_unless_used(key + (size_t)block * d, d, slot % d, to)) return false;
    const uint32_t after = density->of(density, key);
    if (!after) return false;
    key[slot] = from;
    const uint32_t before = density->of(density, key);
    key[slot] = to;
    return random_below(random, before) < after && move_word(sampler, p, block, from, to);
}

bool propose_move(particle_sampler *sampler, generator *random, particle *p) {
    const qcdfr_code *code = &sampler->code;
    const uint32_t key_slots = sampler->has_fixed_key ? 0 : code->n0 * code->d;
    uint32_t slot = random_below(random, p->t + code->noise + key_slots);
    if (slot < p->t)
        return replace_unless_used(error_of(sampler, p), p->t, slot,
                                   any_position(sampler, random, p, slot));
    slot -= p->t;
    if (slot < code->noise)
        return replace_unless_used(noise_of(sampler, p), code->noise, slot,
                                   random_below(random, code->r));
    return !sampler->has_fixed_key && move_key(sampler, random, p, slot - code->noise);
}

void add_error(const particle_sampler *sampler, generator *random, particle *p) {
    fill_slot(sampler, random, p, p->t, p->t);
    p->t++;
}

void remove_error(const particle_sampler *sampler, generator *random, particle *p) {
    uint32_t *error = error_of(sampler, p);
    const uint32_t slot = random_below(random, p->t);
    error[slot] = error[--p->t];
}

void raise_overlap(const particle_sampler *sampler, generator *random, particle *p) {
    uint32_t *error = error_of(sampler, p);
    const uint32_t slots = sampler->has_split_errors ? p->t / sampler->code.n0 : p->t;
    const uint32_t freed = p->overlap++;
    error[freed + random_below(random, slots - freed)] = error[freed];
    fill_slot(sampler, random, p, freed, p->t);
}

void lower_overlap(const particle_sampler *sampler, generator *random, particle *p) {
    uint32_t *error = error_of(sampler, p);
    const uint32_t dropped = random_below(random, p->overlap--);
    error[dropped] = error[p->overlap];
    fill_slot(sampler, random, p, p->overlap, p->t);
}
