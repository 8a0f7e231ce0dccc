/* Compiled once for each instruction set, which names the table through QCDFR_TILE_KERNELS. */
#include "count.h"
#include "sweep.h"

const qcdfr_tile_kernels QCDFR_TILE_KERNELS = {
    .select = select_positions,
    .count = count_positions,
    .at_least = at_least,
    .prepare_sweep = prepare_sweep,
    .sweep = sweep,
};
