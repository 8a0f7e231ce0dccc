#include "regions.h"

#include <stdlib.h>

#include "rare/portable_math.h"

static const char BULK[] = "bulk";
enum { TYPICAL_DRAWS = 8 };

/* Minus the logarithm of how many copies have such a sign, on average. */
static double surprise(const tilt *tilt, double sign) {
    return -tilt->kind->log_chance(tilt, sign) - portable_log(tilt->copies);
}

static double least_sign_as_rare(const tilt *tilt, double bits) {
    double sign = floor(tilt->mean_sign) + 1;
    while (tilt->copies && sign <= tilt->largest_sign && surprise(tilt, sign) < M_LN2 * bits)
        sign++;
    return sign;
}

/* A region holds about 2^(-d/3) of all instances. That puts its border where neither the bulk's
 * failures nor its own are common. What a key filter leaves of a cause crowds against the filter's
 * limit, so the border then moves below that, as far as the region stays rare. */
static tilt open_tilt(const tilt_kind *kind, instance_space *space) {
    const double share_of_allowed = 0.8, fewest_bits_under_a_filter = 5;
    tilt tilt = {.kind = kind, .space = space, .allowed_sign = INFINITY};
    if (kind->open) kind->open(&tilt);
    const double under_filter = MAX(floor(share_of_allowed * tilt.allowed_sign),
                                    least_sign_as_rare(&tilt, fewest_bits_under_a_filter));
    tilt.limit = MIN(least_sign_as_rare(&tilt, MAX(space->code.d / 3.0, 4)), under_filter);
    tilt.largest_sign = (uint32_t)MIN(tilt.largest_sign, tilt.allowed_sign);
    return tilt;
}

static copy_search search_copies(const tilt *tilt, const particle *p) {
    copy_search search = {0};
    tilt->kind->find_copies(tilt, p, &search);
    return search;
}

double share_of_copy(const tilt *tilt, double sign, const particle *p) {
    const copy_search search = search_copies(tilt, p);
    return sign == search.largest ? 1.0 / search.ties : 0;
}

/* A family may put its typical instances into a region, which then is the bulk. The tilt can still
 * serve there if they all have the same copy, as those of a fixed key do. */
static void choose_role(placed_tilt *placed, particle *typical) {
    const tilt *tilt = &placed->tilt;
    const instance_space *space = tilt->space;
    placed->role = tilt->kind->region ? LEADS_NOWHERE : LEADS_TO_BULK;
    if (!tilt->kind->region || !tilt->copies || tilt->limit > tilt->largest_sign) return;
    if (tilt->kind->needs_large_code && is_small(space)) return;
    uint32_t inside = 0, with_first_copy = 0;
    for (uint32_t i = 0; i < TYPICAL_DRAWS; i++) {
        const copy_search search = search_copies(tilt, particle_at(space, typical, i));
        if (!search.ties) continue;
        if (!inside++) placed->bulk_copy = search.first;
        with_first_copy += search.first == placed->bulk_copy;
    }
    if (2 * with_first_copy > TYPICAL_DRAWS)
        placed->role = LEADS_TO_BULK;
    else if (2 * inside <= TYPICAL_DRAWS &&
             !(tilt->kind->needs_random_keys && space->keys.is_fixed))
        placed->role = LEADS_TO_REGION;
}

partition open_partition(instance_space *space) {
    particle *typical = zeroed(TYPICAL_DRAWS, space->particle_bytes);
    generator random = {0};
    for (size_t i = 0; i < TYPICAL_DRAWS; i++)
        draw_particle(space, &random, particle_at(space, typical, i));
    partition partition = {0};
    for (const tilt_kind *const *kind = TILTS; *kind; kind++) {
        placed_tilt placed = {.tilt = open_tilt(*kind, space)};
        choose_role(&placed, typical);
        APPEND(partition, placed);
    }
    free(typical);
    return partition;
}

void close_partition(partition *partition) {
    for (size_t i = 0; i < partition->count; i++) free(partition->at[i].tilt.data);
    free(partition->at);
}

bool is_claimed_elsewhere(const partition *partition, const placed_tilt *own, double sign,
                          const particle *p, bool slow) {
    const bool has_claim = own->role == LEADS_TO_REGION && sign >= own->tilt.limit;
    for (const placed_tilt *each = partition->at; each < partition->at + partition->count; each++) {
        if (each == own || each->role != LEADS_TO_REGION || each->tilt.kind->is_region_slow != slow)
            continue;
        const copy_search search = search_copies(&each->tilt, p);
        if (!search.ties) continue;
        if (!has_claim) return true;
        const double theirs = surprise(&each->tilt, search.largest),
                     ours = surprise(&own->tilt, sign);
        if (theirs > ours || (theirs == ours && each < own)) return true;
    }
    return false;
}

const char *region_name(const placed_tilt *placed) {
    if (placed->role == LEADS_NOWHERE) return NULL;
    return placed->role == LEADS_TO_BULK ? BULK : placed->tilt.kind->name;
}

/* NULL unless the tilt's `log_chance` can be trusted not to be much too low. */
static json_t *log2_share_of_instances(const tilt *tilt) {
    const instance_space *space = tilt->space;
    const bool is_known = !tilt->kind->may_be_far_likelier && space->keys.is_uniform &&
                          has_free_slots(&space->errors) && small_factor(space->code.r) == 1;
    return is_known ? json_integer((json_int_t)ceil(-surprise(tilt, tilt->limit) * M_LOG2E)) : NULL;
}

json_t *regions_as_json(const partition *partition) {
    json_t *regions = present(json_array()), *bulk_tilts = present(json_array());
    for (const placed_tilt *each = partition->at; each < partition->at + partition->count; each++) {
        const tilt_kind *kind = each->tilt.kind;
        if (each->role == LEADS_TO_BULK) json_array_append_new(bulk_tilts, json_string(kind->name));
        if (each->role != LEADS_TO_REGION) continue;
        json_array_append_new(regions, json_pack("{ss so s[s] so*}", "name", kind->name, "meaning",
                                                 json_sprintf(kind->region, each->tilt.limit),
                                                 "tilts", kind->name, "log2_size",
                                                 log2_share_of_instances(&each->tilt)));
    }
    json_array_append_new(regions, json_pack("{ss ss so}", "name", BULK, "meaning",
                                             "all other instances", "tilts", bulk_tilts));
    return regions;
}
