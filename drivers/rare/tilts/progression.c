/* Errors lie in an arithmetic progression whose step is a frequent distance of the key. Those
 * inside are hidden by both neighbours, so an iteration removes only the two ends. Other tilts miss
 * this: they pay alike for every pair of errors, and separate pairs are far likelier.
 *
 * A copy is a block, a distance, and the start of a window of positions that far apart. */
#include "tilt.h"

/* The sign is mu at that distance, and as many of the window's errors at most. Pairs of the key at
 * twice the distance undo the hiding. */
enum { SIGN, WINDOW_ERRORS, DOUBLE_PAIRS };
enum { KEY_PAIRS = SIGN };
enum { WINDOW = MOST_TARGETS };

typedef struct {
    uint32_t block, distance, start;
} window;

static window window_of(const tilt *tilt, uint32_t copy) {
    const uint32_t r = tilt->space->code.r, line = copy / r;
    return (window){line / distances_in(tilt), 1 + line % distances_in(tilt), copy % r};
}

static uint32_t sign_for(uint32_t mu, uint32_t errors) { return mu + MIN(errors, mu); }

static void open_tilt(tilt *tilt) {
    const qcdfr_code *code = &tilt->space->code;
    const uint64_t copies = (uint64_t)code->n0 * distances_in(tilt) * code->r;
    tilt->copies = copies > UINT32_MAX ? 0 : (uint32_t)copies;
    tilt->largest_sign =
        sign_for((uint32_t)MIN(code->d - 1, tilt->space->keys.most_within), WINDOW);
    tilt->mean_sign = (code->d * (code->d - 1.0) + (double)WINDOW * code->t / code->n0) / code->r;
    tilt->data = zeroed(code->r, sizeof(uint16_t));
}

static uint32_t list_links(const tilt *tilt, uint32_t copy, pair_link *links) {
    const window window = window_of(tilt, copy);
    const support key = {false, window.block};
    links[0] = (pair_link){key, key, window.distance, .sum = KEY_PAIRS};
    links[1] = (pair_link){key, key, 2 * window.distance, .sum = DOUBLE_PAIRS};
    return 2;
}

static uint32_t list_targets(const tilt *tilt, uint32_t copy, uint32_t *positions) {
    const window window = window_of(tilt, copy);
    const uint32_t r = tilt->space->code.r;
    for (uint32_t i = 0, index = window.start; i < WINDOW; i++) {
        positions[i] = window.block * r + index;
        index = difference_modulo(index, r - window.distance, r);
    }
    return WINDOW;
}

static void add_member(const tilt *tilt, uint32_t copy, support support, uint32_t index,
                       int32_t factor, int32_t *sums) {
    if (!support.of_error) return;
    uint32_t positions[WINDOW];
    list_targets(tilt, copy, positions);
    for (int i = 0; i < WINDOW; i++)
        sums[WINDOW_ERRORS] +=
            factor * (positions[i] == support.block * tilt->space->code.r + index);
}

static void measure(const tilt *tilt, const int32_t *sums, double *statistics) {
    statistics[SIGN] = sign_for((uint32_t)sums[KEY_PAIRS], (uint32_t)sums[WINDOW_ERRORS]);
    statistics[WINDOW_ERRORS] = sums[WINDOW_ERRORS];
    statistics[DOUBLE_PAIRS] = sums[DOUBLE_PAIRS];
}

static void find_windows(const tilt *tilt, const particle *p, uint32_t block, uint32_t distance,
                         uint32_t mu, copy_search *search) {
    const instance_space *space = tilt->space;
    const uint32_t r = space->code.r, first_copy = (block * distances_in(tilt) + distance - 1) * r;
    uint16_t *errors_by_start = memset(tilt->data, 0, r * sizeof *errors_by_start);
    uint32_t most = 0;
    for (uint32_t slot = space->first_error; slot < space->slot_count; slot++) {
        if (p->positions[slot] / r != block) continue;
        uint32_t start = p->positions[slot] % r;
        for (int i = 0; i < WINDOW; i++, start = difference_modulo(start, distance, r)) {
            errors_by_start[start]++;
            most = MAX(most, errors_by_start[start]);
        }
    }
    const uint32_t sign = sign_for(mu, most);
    for (uint32_t start = 0; sign >= tilt->limit && start < r; start++)
        if (errors_by_start[start] >= sign - mu) note_copy(search, first_copy + start, sign);
}

static void find_copies(const tilt *tilt, const particle *p, copy_search *search) {
    const uint16_t *mu = tilt->space->tallies;
    struct tilt of_key = *tilt;
    of_key.limit = ((uint32_t)tilt->limit + 1) >> 1;
    for (support key = {0}; key.block < tilt->space->code.n0; key.block++) {
        copy_search frequent = {0};
        find_linked_copies(&of_key, p, key, key, 1, distances_in(tilt), 0, &frequent);
        for (uint32_t distance = 1; frequent.ties && distance <= distances_in(tilt); distance++)
            if (mu[distance] >= of_key.limit)
                find_windows(tilt, p, key.block, distance, mu[distance], search);
    }
}

const tilt_kind PROGRESSION_TILT = {
    .name = "progression",
    .region = "mu at a distance, and the errors among 12 positions that far apart, add up to %g or "
              "more",
    .needs_random_keys = true,
    .needs_large_code = true, /* among a few errors, the pairs join up by themselves */
    .first_weights = {[OWN + SIGN] = 1, [OWN + WINDOW_ERRORS] = 0.3, [OWN + DOUBLE_PAIRS] = -0.5},
    .open = open_tilt,
    .log_chance = log_poisson_chance,
    .list_links = list_links,
    .list_targets = list_targets,
    .add_member = add_member,
    .measure = measure,
    .find_copies = find_copies};
