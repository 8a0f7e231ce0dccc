/* For fast kinds that look at one position at a time. */
#pragma once

#include "fast.h"

typedef struct prober prober;

prober *qcdfr_new_prober(qcdfr_decoder *decoder);
/* Takes over the syndrome. From then on, only probes may flip. */
void qcdfr_start_probing(qcdfr_decoder *decoder, prober *self);
/* Probes these positions in turn, at the threshold of the status, until the syndrome is explained.
 * Returns whether any flipped. */
bool qcdfr_probe_each(qcdfr_decoder *decoder, prober *self, const uint32_t *positions,
                      uint32_t count);
/* Probes positions of random unsatisfied checks until one flips: a random position of each check,
 * or all in order. Gives up if none can flip. */
void qcdfr_probe_until_flip(qcdfr_decoder *decoder, prober *self, bool whole_checks);
