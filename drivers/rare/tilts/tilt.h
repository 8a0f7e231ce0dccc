/* A tilt favours the instances of one cause of failure. It measures a few cheap statistics, and
 * their weighted sum is an instance's *feature* F. At strength s, instances have the family's law
 * times exp(s * F). A pilot fits the weights.
 *
 * Most tilts lead to a *region*, and have symmetric *copies*, of which a particle follows one. The
 * tilt's first own statistic is its *sign*, such as the overlap with one near-codeword. An instance
 * belongs to the region, and the copy, whose sign is the most surprising. If no sign reaches its
 * tilt's limit, it belongs to the *bulk*.
 *
 * To add a tilt, define one `tilt_kind` in a file of this folder, and list it in table.c. */
#pragma once

#include "rare/particle.h"

/* Every tilt has these statistics, and its own follow them. An error's *contrast* is by how much
 * its counter exceeds the mean counter, and is taken from its typical value. The *levels* count the
 * errors whose counters reach each of a row of values, so a fit learns below which thresholds
 * failures hide their errors. */
enum { SYNDROME_WEIGHT, CONTRAST, SQUARED_CONTRAST, FIRST_LEVEL };
enum { LEVELS = 16, OWN = FIRST_LEVEL + LEVELS, MOST_OWN = 3 };
/* The last count the *decoys*: the positions without an error whose counters reach each of a row of
 * values, and which a decoder may flip wrongly. They take a pass over all positions. */
enum { FIRST_DECOYS = OWN + MOST_OWN, STATISTIC_COUNT = FIRST_DECOYS + QCDFR_CENSUS_LEVELS };
enum { MOST_SUMS = 6, MOST_LINKS = 2, MOST_TARGETS = 12 };

/* One block of the key, or of the error. */
typedef struct {
    bool of_error;
    uint32_t block;
} support;

/* Counts the members of `to` that lie `shift` past a member of `from`, in the sum of that number.
 * Moves aim at such positions. */
typedef struct {
    support from, to;
    uint32_t shift, sum;
    bool mirrors; /* the pairs are those of one support whose indices add up to `shift` */
} pair_link;

/* Among the copies whose sign reaches the limit: the largest sign, how many have it, and the first.
 */
typedef struct {
    double largest;
    uint32_t ties, first;
} copy_search;

static inline void note_copy(copy_search *search, uint32_t copy, double sign) {
    if (sign > search->largest) *search = (copy_search){.largest = sign, .first = copy};
    search->ties += sign == search->largest;
}

typedef struct tilt tilt;

typedef struct {
    const char *name;
    double first_weights[STATISTIC_COUNT]; /* where the pilot starts; their scale is free */

    /* The rest is for a tilt with a region. This is its sign in words, with %g for the limit. */
    const char *region;
    bool needs_random_keys; /* under a fixed key, there is no such region */
    bool needs_large_code;  /* nor in a small code */
    bool is_region_slow;    /* it is looked at only at the end, and chains are not kept out of it */
    /* Sets `copies`, `largest_sign`, and perhaps `allowed_sign`, `mean_sign` and `data`. */
    void (*open)(tilt *tilt);
    /* The logarithm of the chance that one copy has that sign in a uniform instance, roughly. */
    double (*log_chance)(const tilt *tilt, double sign);
    bool may_be_far_likelier; /* than that */
    /* Notes each copy whose sign reaches the limit. */
    void (*find_copies)(const tilt *tilt, const particle *p, copy_search *search);

    /* A chain keeps the tilt's *sums* up to date, in any of these three ways. With this, the copies
     * are positions, and the first sum is the counter of the copy unless that holds an error. */
    bool watches_position;
    /* Lists a copy's links, and returns their number. */
    uint32_t (*list_links)(const tilt *tilt, uint32_t copy, pair_link *links);
    /* Adds `factor` times what one member of a support gives to the sums. */
    void (*add_member)(const tilt *tilt, uint32_t copy, support support, uint32_t index,
                       int32_t factor, int32_t *sums);
    /* Optional, for a tilt whose links hold no errors. Lists positions of one block that the
     * errors' moves aim at, and returns their number. */
    uint32_t (*list_targets)(const tilt *tilt, uint32_t copy, uint32_t *positions);
    /* Optional. Gives the tilt's own statistics, which are otherwise the first sums. */
    void (*measure)(const tilt *tilt, const int32_t *sums, double *statistics);
} tilt_kind;

struct tilt {
    const tilt_kind *kind;
    instance_space *space;
    uint32_t copies;
    uint32_t largest_sign; /* there is no region if the limit lies above this */
    double allowed_sign;   /* by a key filter; infinity without one */
    double mean_sign, limit;
    void *data; /* the kind's own; it is freed with the tilt */
};

extern const tilt_kind *const TILTS[]; /* ends with NULL */

/* The least factor of r if it is 2, 3 or 5, and otherwise 1. Such a factor makes one copy of some
 * signs far likelier than the thousands of others. No draw would find that copy, so it gets a tilt
 * of its own. */
static inline uint32_t small_factor(uint32_t r) {
    for (uint32_t factor = 2; factor <= 5 && factor < r; factor++)
        if (r % factor == 0) return factor;
    return 1;
}

/* In a small code, decodings are cheap, and one position decides much. */
static inline bool is_small(const instance_space *space) { return space->slot_count <= 96; }

/* The cyclic distances within a block, which are as many as its frequencies. */
static inline uint32_t distances_in(const tilt *tilt) { return (tilt->space->code.r - 1) / 2; }

/* links.c */

/* A `log_chance` for a sign that has a Poisson law with the tilt's `mean_sign`. */
double log_poisson_chance(const tilt *tilt, double sign);
/* Notes the copy `first_copy + shift - first_shift` for each of that many shifts at which the two
 * supports have at least the tilt's limit of pairs. The space's tallies keep the pairs by shift. */
void find_linked_copies(const tilt *tilt, const particle *p, support from, support to,
                        uint32_t first_shift, uint32_t shifts, uint32_t first_copy,
                        copy_search *search);
