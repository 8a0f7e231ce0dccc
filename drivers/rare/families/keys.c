#include "keys.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/process.h"

static uint32_t uniform(const key_density *density, const uint32_t *key) { return 1; }

/* Counts how often each difference occurs between two supports, or within one. */
static void tally_differences(const key_density *density, const uint32_t *a, const uint32_t *b) {
    const uint32_t r = density->code.r, d = density->code.d;
    for (uint32_t i = 0; i < d; i++)
        for (uint32_t j = 0; j < d; j++) density->tallies[difference_modulo(a[i], b[j], r)]++;
    if (a != b) return;
    /* A position has no distance from itself, and a pair r/2 apart was counted in both orders. */
    density->tallies[0] = 0;
    if (r % 2 == 0) density->tallies[r / 2] /= 2;
}

static void clear_tallies(const key_density *density) {
    memset(density->tallies, 0, density->code.r * sizeof *density->tallies);
}

static bool has_frequent_difference(const key_density *density, const uint32_t *a,
                                    const uint32_t *b) {
    const double allowed = a == b ? density->most_within : density->most_between;
    if (allowed >= density->code.d) return false;
    uint16_t most = 0;
    tally_differences(density, a, b);
    for (uint32_t i = 0; i < density->code.r; i++) most = MAX(most, density->tallies[i]);
    clear_tallies(density);
    return most > allowed;
}

static uint32_t filtered(const key_density *density, const uint32_t *key) {
    const qcdfr_code code = density->code;
    for (size_t a = 0; a < code.n0; a++)
        for (size_t b = 0; b <= a; b++)
            if (has_frequent_difference(density, key + a * code.d, key + b * code.d)) return 0;
    return !density->fourier || qcdfr_passes_fourier_filter(density->fourier, key);
}

/* Arithmetic progressions of f positions, with a unit for their step. */
static uint32_t weak_1(const key_density *density, const uint32_t *key) {
    const uint32_t r = density->code.r, d = density->code.d, f = density->setting;
    uint16_t *is_member = density->tallies;
    uint32_t progressions = 0;
    for (const uint32_t *h = key; h < key + (size_t)density->code.n0 * d; h += d) {
        for (uint32_t i = 0; i < d; i++) is_member[h[i]] = 1;
        for (uint32_t i = 0; i < d; i++)
            for (uint32_t j = 0; j < d; j++) {
                const uint32_t step = difference_modulo(h[j], h[i], r);
                if (!density->is_unit[step]) continue;
                uint32_t length = 1;
                for (uint32_t at = h[j]; length < f && is_member[at]; length++)
                    at = difference_modulo(at, r - step, r);
                progressions += length == f;
            }
        for (uint32_t i = 0; i < d; i++) is_member[h[i]] = 0;
    }
    return progressions;
}

/* Units that are the distance of exactly m pairs in a block. */
static uint32_t weak_2(const key_density *density, const uint32_t *key) {
    const qcdfr_code code = density->code;
    uint32_t distances = 0;
    for (size_t block = 0; block < code.n0; block++) {
        tally_differences(density, key + block * code.d, key + block * code.d);
        for (uint32_t i = 1; i <= code.r / 2; i++)
            distances += density->is_unit[i] & (density->tallies[i] == density->setting);
        clear_tallies(density);
    }
    return distances;
}

/* Shifts at which the first two blocks share exactly m positions. */
static uint32_t weak_3(const key_density *density, const uint32_t *key) {
    uint32_t shifts = 0;
    tally_differences(density, key, key + density->code.d);
    for (uint32_t i = 0; i < density->code.r; i++)
        shifts += density->tallies[i] == density->setting;
    clear_tallies(density);
    return shifts;
}

/* Places of the window at which exactly the given number of block 0's positions lie outside it. */
static uint32_t gathering(const key_density *density, const uint32_t *key) {
    const uint32_t r = density->code.r, d = density->code.d, window = density->window;
    /* As the window's start moves on, a position enters at one place and leaves at another. */
    uint16_t *change = density->tallies, outside = 0;
    for (uint32_t i = 0; i < d; i++) {
        outside += key[i] >= window;
        change[key[i]]++;
        change[difference_modulo(key[i], window, r)]--;
    }
    uint32_t places = 0;
    for (uint32_t start = 0; start < r; outside += change[start++])
        places += outside == density->setting;
    clear_tallies(density);
    return places;
}

/* The same, among the windows that begin with a position of block 0. */
static uint32_t anchored_gathering(const key_density *density, const uint32_t *key) {
    const uint32_t r = density->code.r, d = density->code.d;
    uint32_t places = 0;
    for (uint32_t first = 0; first < d; first++) {
        uint32_t outside = 0;
        for (uint32_t i = 0; i < d; i++)
            outside += difference_modulo(key[i], key[first], r) >= density->window;
        places += outside == density->setting;
    }
    return places;
}

static uint32_t ledacrypt(const key_density *density, const uint32_t *key) {
    return qcdfr_passes_ledacrypt_filter(density->overlaps, key, density->setting);
}

static const struct {
    const char *name, *setting;
    uint32_t (*of)(const key_density *density, const uint32_t *key);
} FAMILIES[] = {{"uniform", "", uniform},
                {"fixed", "", uniform},
                {"filtered", "threshold", filtered},
                {"weak-1", "f", weak_1},
                {"weak-2", "m", weak_2},
                {"weak-3", "m", weak_3},
                {"gathering", "outside", gathering},
                {"ledacrypt", "correctable", ledacrypt}};

int32_t setting_of(const qcdfr_spec *spec, const char *name) {
    for (size_t i = 0; i < spec->count; i++)
        if (strcmp(spec->settings[i].name, name) == 0) return spec->settings[i].values[0];
    return -1;
}

void open_key_density(key_density *density, const qcdfr_population *population) {
    const qcdfr_spec *family = &population->keys;
    const uint32_t r = population->code.r;
    *density = (key_density){.code = population->code,
                             .is_fixed = strcmp(family->name, "fixed") == 0,
                             .is_uniform = strcmp(family->name, "uniform") == 0,
                             .window = (uint32_t)setting_of(family, "window"),
                             .tallies = zeroed(r, sizeof *density->tallies),
                             .is_unit = zeroed(r, sizeof *density->is_unit)};
    for (size_t i = 0; i < sizeof FAMILIES / sizeof *FAMILIES; i++)
        if (strcmp(FAMILIES[i].name, family->name) == 0) {
            density->of = FAMILIES[i].of;
            density->setting = (uint32_t)setting_of(family, FAMILIES[i].setting);
        }
    if (setting_of(family, "anchor") > 0) density->of = anchored_gathering;
    density->fourier = qcdfr_new_fourier_filter(&density->arena, &density->code, family);
    density->most_coefficient = density->fourier ? setting_of(family, "fourier") / 1e3 : INFINITY;
    density->most_within = density->of == filtered ? density->setting - 1.0 : INFINITY;
    const int32_t cross_threshold = setting_of(family, "cross_threshold");
    density->most_between = cross_threshold > 0 ? cross_threshold - 1.0 : density->most_within;
    if (!density->of) fail(EXIT_BAD_INPUT, "keys: no moves keep the law of %s", family->name);
    density->overlaps = qcdfr_new_column_overlaps(&density->arena, &density->code);
    if (density->arena.error.problem) fail(EXIT_BROKEN, "%s", density->arena.error.problem);
    memset(density->is_unit + 1, true, r - 1);
    for (uint32_t factor = 2; factor < r; factor++)
        for (uint32_t i = factor; r % factor == 0 && i < r; i += factor)
            density->is_unit[i] = false;
}

void close_key_density(key_density *density) {
    free(density->tallies);
    free(density->is_unit);
    qcdfr_release(&density->arena);
}
