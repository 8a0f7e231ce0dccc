/* How the tilts divide a task's instances into disjoint regions. That depends on the code and the
 * instance family alone. */
#pragma once

#include "rare/tilts/tilt.h"

typedef enum {
    LEADS_NOWHERE, /* its region is empty, or is no rarer in this family than the bulk */
    LEADS_TO_REGION,
    LEADS_TO_BULK
} tilt_role;

typedef struct {
    tilt tilt;
    tilt_role role;
    uint32_t bulk_copy; /* the one copy that it follows, if it leads to the bulk */
} placed_tilt;

typedef LIST(placed_tilt) partition; /* in the order of TILTS */

partition open_partition(instance_space *space);
void close_partition(partition *partition);

/* Whether another region has a better claim to the particle than this one has by that sign. It
 * looks only at the slow regions, or only at the others. */
bool is_claimed_elsewhere(const partition *partition, const placed_tilt *own, double sign,
                          const particle *p, bool slow);
/* The share of the particle that belongs to a copy with that sign, among the tilt's copies. */
double share_of_copy(const tilt *tilt, double sign, const particle *p);

/* NULL if the tilt leads nowhere. */
const char *region_name(const placed_tilt *placed);
/* Each has its `name`, its `meaning`, its `tilts`, and perhaps its `log2_size`. */
json_t *regions_as_json(const partition *partition);
