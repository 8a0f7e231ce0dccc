/* Compiled once for each instruction set, which names the table through QCDFR_KERNELS. */
#include "count.h"
#include "few.h"
#include "polynomial.h"
#include "rotations.h"
#include "sets.h"
#include "sweep.h"

const qcdfr_kernels QCDFR_KERNELS = {
    .vector_bytes = VEC_BYTES,
    .unroll = unroll,
    .add_rotations = add_rotations,
    .polynomial_weight = polynomial_weight,
    .select = select_positions,
    .select_few = select_few,
    .count = count_positions,
    .at_least = at_least,
    .sweep = sweep,
    .copy_within = copy_within,
    .find_words = find_words,
    .apply = apply,
    .list_offsets = list_offsets,
    .rotations_reach = rotations_reach,
};
