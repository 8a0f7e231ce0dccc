/* Compiled once for each instruction set, which names the table through QCDFR_KERNELS. */
#include "checks.h"
#include "draws.h"
#include "few.h"
#include "filter.h"
#include "polynomial.h"
#include "scores.h"
#include "sets.h"

extern const qcdfr_tile_kernels QCDFR_TILE_KERNELS;

const qcdfr_kernels QCDFR_KERNELS = {
    .vector_bytes = VEC_BYTES,
    .tile_bytes = TILE_BYTES,
    .tiles = &QCDFR_TILE_KERNELS,
    .unroll = unroll,
    .make_summand = make_summand,
    .patch_summand = patch_summand,
    .add_rotations = add_rotations,
    .unite_rotations = unite_rotations,
    .polynomial_weight = polynomial_weight,
    .select_few = select_few,
    .list_set_checks = list_set_checks,
    .count_set_checks = count_set_checks,
    .toggle_positions = toggle_positions,
    .copy_within = copy_within,
    .find_words = find_words,
    .apply = apply,
    .list_offsets = list_offsets,
    .draw_subset = draw_subset,
    .draw_candidates = draw_candidates,
    .shifts_reach = shifts_reach,
    .choose_gains = choose_gains,
    .score = score,
    .list_within = list_within,
    .pack_masks = pack_masks,
};
