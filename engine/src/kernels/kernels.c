/* Compiled once for each instruction set, which names the table through QCDFR_KERNELS. */
#include "count.h"
#include "draws.h"
#include "few.h"
#include "filter.h"
#include "polynomial.h"
#include "sets.h"
#include "sweep.h"

const qcdfr_kernels QCDFR_KERNELS = {
    .vector_bytes = VEC_BYTES,
    .tile_bytes = TILE_BYTES,
    .unroll = unroll,
    .add_rotations = add_rotations,
    .unite_rotations = unite_rotations,
    .polynomial_weight = polynomial_weight,
    .select = select_positions,
    .select_few = select_few,
    .count = count_positions,
    .at_least = at_least,
    .prepare_sweep = prepare_sweep,
    .sweep = sweep,
    .toggle_positions = toggle_positions,
    .copy_within = copy_within,
    .find_words = find_words,
    .apply = apply,
    .list_offsets = list_offsets,
    .draw_subset = draw_subset,
    .draw_candidates = draw_candidates,
    .shifts_reach = shifts_reach,
};
