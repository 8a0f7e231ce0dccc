/* One iteration of belief propagation. A *tile* of neighbouring checks takes the messages from all
 * its positions and answers them at once, so that each message is read once, in order. */
#pragma once

#include "numbers.h"

/* Two vectors of 16-bit messages are stored as the halves of one. */
enum { MESSAGE_VECTORS = BELIEF_TILE / NUMBERS };
#define EACH_OF_TILE(step)                                                                         \
    _Pragma("GCC unroll 8") for (size_t v = 0; v < MESSAGE_VECTORS; v += (step))

typedef uint32_t unsigned_numbers __attribute__((vector_size(VEC_BYTES), may_alias));

INLINE numbers with_sign(numbers sizes, numbers signs) { return (sizes ^ signs) - signs; }

INLINE numbers at_most(numbers values, int32_t limit) {
    return values ^ ((values ^ limit) & (values > limit));
}

/* Where, in a block, the positions begin that an entry of the key joins to a tile. */
INLINE size_t first_position(size_t r, size_t check, size_t entry) {
    return check >= entry ? check - entry : check + r - entry;
}

/* Sums the phi of what the positions say, and leaves each in `phis`, complemented if negative. */
INLINE void hear_positions(const qcdfr_layout *layout, const qcdfr_beliefs *beliefs, size_t check,
                           const numbers *messages, numbers *sums, numbers *signs) {
    numbers *phis = (numbers *)beliefs->phis;
    const size_t r = layout->r, d = layout->d;
    for (size_t block = 0; block < layout->n0; block++)
        for (size_t i = 0; i < d; i++, phis += MESSAGE_VECTORS, messages += MESSAGE_VECTORS / 2) {
            const int32_t *posterior = beliefs->posterior + block * belief_stride(r) +
                                       first_position(r, check, beliefs->key[block * d + i]);
            EACH_OF_TILE(1) {
                const unsigned_numbers both = (unsigned_numbers)messages[v / 2];
                const numbers said = (numbers)vec_load(posterior + v * NUMBERS) -
                                     ((numbers)(v % 2 ? both : both << 16) >> 16);
                const numbers sign = said >> 31;
                const numbers phi =
                    numbers_at(beliefs->tables.to_phi, at_most(with_sign(said, sign), SATURATION));
                sums[v] = (numbers)((unsigned_numbers)sums[v] + (unsigned_numbers)phi);
                signs[v] ^= sign;
                phis[v] = phi ^ sign;
            }
        }
}

INLINE numbers answer_to(const qcdfr_beliefs *beliefs, numbers heard, numbers sum, numbers signs) {
    const numbers sign = heard >> 31;
    const unsigned_numbers others = (unsigned_numbers)sum - (unsigned_numbers)(heard ^ sign);
    const numbers coarse = (numbers)(others >> COARSE_BITS);
    const numbers is_fine = coarse < (FINE >> COARSE_BITS);
    const numbers index =
        (is_fine & (numbers)others) | (~is_fine & (at_most(coarse, FINE - 1) + FINE));
    return with_sign(numbers_at(beliefs->tables.from_phi, index), signs ^ sign);
}

INLINE void pass_tile(const qcdfr_layout *layout, const qcdfr_beliefs *beliefs, bool is_uniform,
                      size_t check, numbers *messages) {
    const size_t r = layout->r, d = layout->d;
    const uint32_t others = layout->n0 * layout->d - 1;
    const belief_tables *tables = &beliefs->tables;
    numbers sums[MESSAGE_VECTORS] = {0}, signs[MESSAGE_VECTORS], exists[MESSAGE_VECTORS];
    numbers answers[MESSAGE_VECTORS];
    int32_t indices[BELIEF_TILE];
    for (int32_t i = 0; i < BELIEF_TILE; i++) indices[i] = i;
    EACH_OF_TILE(1) {
        signs[v] = (numbers)vec_load(beliefs->signs + check + v * NUMBERS);
        exists[v] = (numbers)vec_load(indices + v * NUMBERS) < (int32_t)(r - check);
        const int32_t size = ratio_of(tables, others * phi_of(tables, tables->prior));
        answers[v] = with_sign(exists[v] & size, signs[v] ^ -(tables->prior < 0 && others % 2));
    }
    if (!is_uniform) hear_positions(layout, beliefs, check, messages, sums, signs);
    const numbers *phis = (const numbers *)beliefs->phis;
    for (size_t block = 0; block < layout->n0; block++)
        for (size_t i = 0; i < d; i++, phis += MESSAGE_VECTORS, messages += MESSAGE_VECTORS / 2) {
            int32_t *heard = beliefs->sums + block * belief_stride(r) +
                             first_position(r, check, beliefs->key[block * d + i]);
            EACH_OF_TILE(1) {
                if (!is_uniform)
                    answers[v] = exists[v] & answer_to(beliefs, phis[v], sums[v], signs[v]);
                vec_store(heard + v * NUMBERS,
                          (vec)((numbers)vec_load(heard + v * NUMBERS) + answers[v]));
            }
            EACH_OF_TILE(2)
            messages[v / 2] =
                (answers[v] & 0xffff) | (numbers)((unsigned_numbers)answers[v + 1] << 16);
        }
}

static void pass_messages(const qcdfr_layout *shape, const qcdfr_beliefs *shared, bool is_uniform) {
    /* Copies, which no store can change. */
    const qcdfr_layout layout = *shape;
    const qcdfr_beliefs beliefs = *shared;
    numbers *messages = (numbers *)beliefs.messages;
    for (size_t check = 0; check < layout.r; check += BELIEF_TILE) {
        if (is_uniform)
            pass_tile(&layout, &beliefs, true, check, messages);
        else
            pass_tile(&layout, &beliefs, false, check, messages);
        messages += (size_t)layout.n0 * layout.d * MESSAGE_VECTORS / 2;
    }
}
