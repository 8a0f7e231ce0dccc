#include "errors.h"

#include <string.h>

#include "base/process.h"
#include "keys.h"

error_family error_family_of(const qcdfr_population *population) {
    const qcdfr_spec *spec = &population->errors;
    error_family family = {.code = population->code};
    if (strcmp(spec->name, "near-codeword") == 0) {
        family.set = (uint32_t)setting_of(spec, "set");
        family.overlap = (uint32_t)setting_of(spec, "overlap");
        family.part_count = family.set == SET_2N || family.set == SET_C ? 2 : 1;
    } else if (strcmp(spec->name, "gathered") == 0) {
        family.is_split = true;
        family.window = (uint32_t)setting_of(spec, "window");
        family.outside = (uint32_t)setting_of(spec, "outside");
    } else if (strcmp(spec->name, "split") == 0) {
        family.is_split = true;
    } else if (strcmp(spec->name, "uniform") != 0) {
        fail(EXIT_BAD_INPUT, "errors: no moves keep the law of %s", spec->name);
    }
    return family;
}

static bool is_in_word(const error_family *family, const uint32_t *key, const pinned_word *word,
                       uint32_t position) {
    const uint32_t r = family->code.r, d = family->code.d;
    for (const word_part *part = word->parts; part < word->parts + family->part_count; part++)
        if (position / r == part->to)
            return contains(key + (size_t)part->from * d, d,
                            difference_modulo(position % r, part->shift, r));
    return false;
}

/* Block 0 of a gathered error lists the first position of its window, which stays where it is,
 * then the rest of the window, and then what lies outside it. */
static uint32_t any_gathered_position(const error_family *family, generator *random, uint32_t first,
                                      uint32_t number) {
    const uint32_t r = family->code.r, window = family->window;
    if (!number) return first;
    const bool is_inside = number + family->outside < family->code.t / family->code.n0;
    return (first + (is_inside ? 1 + random_below(random, window - 1)
                               : window + random_below(random, r - window))) %
           r;
}

uint32_t any_error_position(const error_family *family, generator *random, const uint32_t *key,
                            const pinned_word *word, const uint32_t *error, uint32_t number) {
    const qcdfr_code *code = &family->code;
    if (family->is_split) {
        /* A split error lists its blocks in turn. */
        const uint32_t block = number / (code->t / code->n0);
        if (family->window && !block)
            return any_gathered_position(family, random, error[0], number);
        return block * code->r + random_below(random, code->r);
    }
    if (number < family->overlap) {
        const word_part part = word->parts[random_below(random, family->part_count)];
        const uint32_t entry = key[part.from * code->d + random_below(random, code->d)];
        return position_in_word(part, entry, code->r);
    }
    for (;;) {
        const uint32_t position = random_below(random, code->n0 * code->r);
        if (!is_in_word(family, key, word, position)) return position;
    }
}

static pinned_word any_word(const error_family *family, generator *random) {
    const uint32_t shift = random_below(random, family->code.r);
    if (family->set == SET_2N)
        return (pinned_word){{{0, 0, shift}, {1, 1, random_below(random, family->code.r)}}};
    if (family->set == SET_C) return (pinned_word){{{1, 0, shift}, {0, 1, shift}}};
    const uint32_t block = random_below(random, family->code.n0);
    return (pinned_word){{{family->set == SET_HALF_CODEWORD ? 1 - block : block, block, shift}}};
}

void draw_pinned_error(const error_family *family, generator *random, const uint32_t *key,
                       pinned_word *word, uint32_t *error) {
    *word = any_word(family, random);
    for (uint32_t i = 0; i < family->code.t; i++) do
            error[i] = any_error_position(family, random, key, word, error, i);
        while (contains(error, i, error[i]));
}

const word_part *part_from_block(const error_family *family, const pinned_word *word,
                                 uint32_t block) {
    for (const word_part *part = word->parts; part < word->parts + family->part_count; part++)
        if (part->from == block) return part;
    return NULL;
}
