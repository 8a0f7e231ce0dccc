/* Drawing particles, and changing them. Every proposal is as likely as the one that undoes it. */
#include "particle.h"

/* Any JSON reader holds such a trial index exactly. */
enum { TRIAL_BITS = 48 };

uint64_t random_trial(generator *random) { return random_word(random) >> (64 - TRIAL_BITS); }

void draw_particle(instance_space *space, generator *random, particle *p) {
    *p = (particle){.trial = random_trial(random)};
    const qcdfr_instance *drawn = draw_instance(&space->simulator, p->trial);
    uint32_t *error = p->positions + space->first_error;
    memcpy(p->positions, drawn->key, sizeof(uint32_t) * space->first_noise);
    memcpy(p->positions + space->first_noise, drawn->noise, sizeof(uint32_t) * space->code.noise);
    if (space->errors.part_count)
        draw_pinned_error(&space->errors, random, p->positions, &p->word, error);
    else
        memcpy(error, drawn->error, sizeof(uint32_t) * space->code.t);
}

static bool replace_unless_used(uint32_t *support, uint32_t size, uint32_t number,
                                uint32_t position) {
    if (contains(support, size, position)) return false;
    support[number] = position;
    return true;
}

/* The pinned word moves with the key, and takes along an error that lies in it. */
static bool move_word(const instance_space *space, particle *p, uint32_t block, uint32_t from,
                      uint32_t to) {
    const word_part *part = part_from_block(&space->errors, &p->word, block);
    if (!part) return true;
    uint32_t *error = p->positions + space->first_error;
    const uint32_t left = position_in_word(*part, from, space->code.r),
                   entered = position_in_word(*part, to, space->code.r);
    if (contains(error, space->code.t, entered)) return false;
    for (uint32_t i = 0; i < space->errors.overlap; i++)
        if (error[i] == left) error[i] = entered;
    return true;
}

static bool move_key(instance_space *space, generator *random, particle *p, uint32_t slot) {
    const key_density *density = &space->keys;
    const uint32_t d = space->code.d, block = slot / d;
    uint32_t *key = p->positions;
    const uint32_t from = key[slot], to = random_below(random, space->code.r);
    if (!replace_unless_used(key + (size_t)block * d, d, slot % d, to)) return false;
    const uint32_t after = density->of(density, key);
    if (!after) return false;
    key[slot] = from;
    const uint32_t before = density->of(density, key);
    key[slot] = to;
    return random_below(random, before) < after && move_word(space, p, block, from, to);
}

bool propose_move(instance_space *space, generator *random, particle *p) {
    const qcdfr_code *code = &space->code;
    const uint32_t key_slots = space->keys.is_fixed ? 0 : space->first_noise;
    uint32_t number = random_below(random, code->t + code->noise + key_slots);
    uint32_t *error = p->positions + space->first_error;
    if (number < code->t)
        return replace_unless_used(
            error, code->t, number,
            any_error_position(&space->errors, random, p->positions, &p->word, error, number));
    number -= code->t;
    if (number < code->noise)
        return replace_unless_used(p->positions + space->first_noise, code->noise, number,
                                   random_below(random, code->r));
    return key_slots && move_key(space, random, p, number - code->noise);
}
