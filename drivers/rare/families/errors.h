/* The families of errors. In each, an error's slots are uniform over ranges of positions, as long
 * as no two share one. So a move may draw one slot afresh from its range. */
#pragma once

#include "qcdfr/engine.h"
#include "rare/random.h"

/* The sets of the error family `near-codeword`. */
enum { SET_N, SET_2N, SET_C, SET_HALF_CODEWORD };

/* Block `from` of the key, shifted, and placed in block `to` of the code. */
typedef struct {
    uint32_t from, to, shift;
} word_part;

/* The near-codeword or codeword that holds the first errors, and no others. */
typedef struct {
    word_part parts[2];
} pinned_word;

typedef struct {
    qcdfr_code code;
    bool is_split; /* every block has equally many errors */
    /* Of the family `near-codeword`. The other families have no parts, and an overlap of 0. */
    uint32_t set, part_count, overlap;
    /* Of the family `gathered`, which is split too. The others have a window of 0. */
    uint32_t window, outside;
} error_family;

error_family error_family_of(const qcdfr_population *population);

/* Whether a slot's range is its whole block or all blocks, whatever the key and the other slots. */
static inline bool has_free_slots(const error_family *family) {
    return !family->part_count && !family->window;
}

static inline uint32_t position_in_word(word_part part, uint32_t key_entry, uint32_t r) {
    return part.to * r + (key_entry + part.shift) % r;
}

/* Draws the word and the error of a family that pins one. */
void draw_pinned_error(const error_family *family, generator *random, const uint32_t *key,
                       pinned_word *word, uint32_t *error);
/* Uniform over the range of that error. The position may be in use. */
uint32_t any_error_position(const error_family *family, generator *random, const uint32_t *key,
                            const pinned_word *word, const uint32_t *error, uint32_t number);
/* The part of the word that moves with that block of the key, or NULL. */
const word_part *part_from_block(const error_family *family, const pinned_word *word,
                                 uint32_t block);
