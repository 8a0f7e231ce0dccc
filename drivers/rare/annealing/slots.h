/* What the files of a chain share about the slots of its state. */
#pragma once

#include "chain.h"

static inline bool is_noise(const chain *chain, uint32_t slot) {
    return slot >= chain->space->first_noise && slot < chain->space->first_error;
}

static inline int side_of(const chain *chain, uint32_t slot) {
    return slot < chain->space->first_noise ? OF_KEY : OF_ERROR;
}

/* A position of the key or of the error. */
typedef struct {
    support support;
    uint32_t index;
} member;

static inline member member_at(const chain *chain, uint32_t slot, uint32_t position) {
    const qcdfr_code *code = &chain->space->code;
    if (slot < chain->space->first_noise) return (member){{false, slot / code->d}, position};
    return (member){{true, position / code->r}, position % code->r};
}

static inline uint8_t *marks_of(const chain *chain, support support) {
    const qcdfr_code *code = &chain->space->code;
    return chain->is_taken + (size_t)(support.of_error * code->n0 + support.block) * code->r;
}

/* Position x of the slot is taken if entry x is set. */
static inline uint8_t *marks_for_slot(const chain *chain, uint32_t slot) {
    if (is_noise(chain, slot)) return marks_of(chain, (support){true, chain->space->code.n0});
    return marks_of(chain, member_at(chain, slot, 0).support);
}

/* The index that lies `shift` further on, or its mirror image. */
static inline uint32_t linked_index(const chain *chain, const pair_link *end, uint32_t index,
                                    uint32_t shift) {
    const uint32_t r = chain->space->code.r;
    return end->mirrors ? difference_modulo(end->shift, index, r)
                        : difference_modulo(index, r - shift, r);
}

static inline bool has_partner(const chain *chain, const pair_link *end, member member) {
    return end->from.of_error == member.support.of_error &&
           end->from.block == member.support.block &&
           marks_of(chain, end->to)[linked_index(chain, end, member.index, end->shift)];
}

/* Whether an entry of the key there puts a position of the family's pinned word on an error. Such
 * an entry stays, and no other comes, so that the overlap stays too. */
static inline bool pins_error(const chain *chain, uint32_t slot, uint32_t position) {
    const instance_space *space = chain->space;
    if (!space->errors.part_count || slot >= space->first_noise) return false;
    const word_part *part = part_from_block(&space->errors, &chain->p->word, slot / space->code.d);
    return part &&
           marks_of(chain, (support){true, 0})[position_in_word(*part, position, space->code.r)];
}

/* Whether the empty slot may move there. */
static inline bool is_open(const chain *chain, uint32_t slot, uint32_t position) {
    return position != chain->p->positions[slot] && !marks_for_slot(chain, slot)[position] &&
           !pins_error(chain, slot, position);
}

/* Once the particle holds the slot's new position. */
static inline uint32_t key_density_after(const chain *chain, uint32_t slot) {
    const key_density *keys = &chain->space->keys;
    return slot < chain->space->first_noise ? keys->of(keys, chain->p->positions)
                                            : chain->key_density;
}

/* What is quick to know about the state with its empty slot at some position. */
typedef struct {
    qcdfr_counter_reading counters;
    double sign, quick_value;
} glance;

/* chain.c */

/* These two take the slot's position from the particle. */
void fill_slot(chain *chain, uint32_t slot);
void empty_slot(chain *chain, uint32_t slot);
glance glance_at(const chain *chain, uint32_t slot, uint32_t position);
/* The part of the feature that the particle's decoys give. */
double weigh_decoys(chain *chain);
/* Decodes the particle, which has that sign and syndrome, unless they rule it out. */
bool fails_with(chain *chain, double sign, uint32_t syndrome_weight);

/* guided.c */

bool can_guide(const chain *chain, uint32_t slot);
/* The slot must be empty. The particle receives its new position. */
void try_guided(chain *chain, generator *random, const chain_rules *rules, uint32_t slot);
