/* The tilts. A change here moves the borders of all regions,
 * so raise the revision in annealing/annealing.c with it. */
#include "tilt.h"

extern const tilt_kind GATHERED_TILT, NEAR_CODEWORD_TILT, MULTIPLICITY_TILT, PROGRESSION_TILT,
    CROSS_MULTIPLICITY_TILT, SUBGROUP_TILT, RESIDUE_TILT, DECOY_TILT, LOW_CONTRAST_TILT;

const tilt_kind *const TILTS[] = {&GATHERED_TILT,
                                  &NEAR_CODEWORD_TILT,
                                  &MULTIPLICITY_TILT,
                                  &PROGRESSION_TILT,
                                  &CROSS_MULTIPLICITY_TILT,
                                  &SUBGROUP_TILT,
                                  &RESIDUE_TILT,
                                  &DECOY_TILT,
                                  &LOW_CONTRAST_TILT,
                                  NULL};
