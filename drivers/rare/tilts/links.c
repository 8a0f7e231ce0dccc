/* What the tilts share whose copies are the shifts between two supports. */
#include "rare/portable_math.h"
#include "tilt.h"

double log_poisson_chance(const tilt *tilt, double sign) {
    double log_chance = -tilt->mean_sign;
    for (uint32_t i = 1; i <= sign; i++) log_chance += portable_log(tilt->mean_sign / i);
    return log_chance;
}

static uint32_t list_members(const instance_space *space, const particle *p, support support,
                             uint32_t *members) {
    const uint32_t r = space->code.r, d = space->code.d;
    if (!support.of_error) {
        memcpy(members, p->positions + (size_t)support.block * d, d * sizeof *members);
        return d;
    }
    uint32_t count = 0;
    for (uint32_t slot = space->first_error; slot < space->slot_count; slot++) {
        members[count] = p->positions[slot] - support.block * r;
        count += members[count] < r;
    }
    return count;
}

void find_linked_copies(const tilt *tilt, const particle *p, support from, support to,
                        uint32_t first_shift, uint32_t shifts, uint32_t first_copy,
                        copy_search *search) {
    const instance_space *space = tilt->space;
    const uint32_t r = space->code.r, limit = (uint32_t)tilt->limit;
    uint32_t starts[space->slot_count], ends[space->slot_count];
    const uint32_t start_count = list_members(space, p, from, starts),
                   end_count = list_members(space, p, to, ends);
    uint16_t *tallies = memset(space->tallies, 0, r * sizeof *tallies);
    uint32_t reaching = 0;
    for (uint32_t i = 0; i < start_count; i++)
        for (uint32_t j = 0; j < end_count; j++)
            reaching += ++tallies[difference_modulo(ends[j], starts[i], r)] == limit;
    /* A support meets itself at shift 0. */
    if (reaching == (first_shift && tallies[0] >= limit)) return;
    for (uint32_t i = 0; i < shifts; i++)
        if (tallies[first_shift + i] >= limit)
            note_copy(search, first_copy + i, tallies[first_shift + i]);
}
