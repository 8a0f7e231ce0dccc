/* The overlap of two columns is the number of checks that they share. LEDAcrypt filters its keys,
 * and chooses a threshold, by the largest overlaps. */
#pragma once

#include "qcdfr/arena.h"

typedef struct qcdfr_column_overlaps qcdfr_column_overlaps;

qcdfr_column_overlaps *qcdfr_new_column_overlaps(qcdfr_arena *arena, const qcdfr_code *code);
/* m(z): the largest sum of one column's overlaps with z others. The work on a key is kept. */
uint32_t qcdfr_largest_overlap_sum(qcdfr_column_overlaps *overlaps, const uint32_t *key,
                                   uint32_t z);
/* Whether one parallel step at the threshold m(z) + 1 is proved to correct any z errors. */
bool qcdfr_passes_ledacrypt_filter(qcdfr_column_overlaps *overlaps, const uint32_t *key,
                                   uint32_t z);
