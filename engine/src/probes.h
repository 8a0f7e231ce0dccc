/* For fast kinds that look at one position at a time. They keep a byte for each check, twice over
 * so that no index wraps, and do not update the packed syndrome. */
#pragma once

#include "fast.h"

uint8_t *qcdfr_new_checks(qcdfr_decoder *decoder);
/* Fills `checks` from the packed syndrome. */
void qcdfr_load_checks(qcdfr_decoder *decoder, uint8_t *checks);
/* Flips a position if its counter reaches the threshold. */
bool qcdfr_probe(qcdfr_decoder *decoder, uint8_t *checks, uint32_t position, uint32_t threshold);
/* Looks up a threshold, after bringing the packed syndrome up to date if the table needs it. */
uint32_t qcdfr_threshold_between_probes(qcdfr_decoder *decoder, const qcdfr_table *table);
/* Probes positions of random unsatisfied checks until one flips: a random position of each check,
 * or all in order. Gives up if none can flip. */
void qcdfr_probe_until_flip(qcdfr_decoder *decoder, uint8_t *checks, bool whole_checks);
