/* For fast kinds that flip one position with the largest counter at a time. */
#pragma once

#include "fast.h"

typedef struct largest_finder largest_finder;
/* A random choice takes the stream of its iteration, so each flip must then be an iteration. */
typedef enum { TIES_AT_RANDOM, TIES_BY_INDEX } tie_rule;

largest_finder *qcdfr_new_largest_finder(qcdfr_decoder *decoder, tie_rule ties);
/* Returns that counter. `flips_left` counts this flip too, and affects speed only. */
uint32_t qcdfr_flip_largest(qcdfr_decoder *decoder, largest_finder *self, uint32_t flips_left);
