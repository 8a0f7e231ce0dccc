/* Compiled once for each instruction set, which names the table through QCDFR_KERNELS. */
#include "draws.h"
#include "few.h"
#include "filter.h"
#include "messages.h"
#include "polynomial.h"
#include "scores.h"
#include "sets.h"

extern const qcdfr_tile_kernels QCDFR_TILE_KERNELS;

const qcdfr_kernels QCDFR_KERNELS = {
    .vector_bytes = VEC_BYTES,
    .tile_bytes = TILE_BYTES,
    .tiles = &QCDFR_TILE_KERNELS,
    .polynomials = {.unroll = unroll,
                    .make_summand = make_summand,
                    .patch_summand = patch_summand,
                    .add_rotations = add_rotations,
                    .unite_rotations = unite_rotations,
                    .weight = polynomial_weight,
                    .pack_masks = pack_masks},
    .sets = {.select_few = select_few,
             .toggle_positions = toggle_positions,
             .copy_within = copy_within,
             .find_words = find_words,
             .apply = apply,
             .list_offsets = list_offsets},
    .draws = {.random_blocks = random_blocks,
              .draw_subset = draw_subset,
              .draw_candidates = draw_candidates,
              .shifts_reach = shifts_reach},
    .numbers = {.choose_gains = choose_gains,
                .score = score,
                .list_within = list_within,
                .pass_messages = pass_messages},
};
