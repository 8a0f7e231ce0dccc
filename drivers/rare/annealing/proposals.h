/* Where a try proposes to put an empty slot. No proposal depends on where the slot was. */
#pragma once

#include "slots.h"

enum { NO_POSITION = UINT32_MAX };

/* The ends of links that the slot's tries aim for. */
typedef struct {
    pair_link ends[2 * MOST_LINKS + 2];
    uint32_t count;
    uint32_t targets[MOST_TARGETS], target_count; /* or else the positions that they aim for */
    uint32_t range; /* the number of positions that the slot may take */
} aims;

aims aims_of(const chain *chain, generator *random, uint32_t slot);
uint32_t propose(const chain *chain, generator *random, uint32_t slot, const aims *aims);
/* The probability that `propose` gives the position, up to a factor that is the slot's own. */
double chance_of(const chain *chain, uint32_t slot, const aims *aims, uint32_t position);
