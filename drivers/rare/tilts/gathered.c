/* One block of the key and its errors each crowd into an arc, as Wang, Wang and Wang (2023)
 * describe with windows. Wrong flips pile up there, and the decoder diverges. How much a support
 * crowds is the size of its Fourier coefficient, and the copies are the blocks and the frequencies.
 */
#include <math.h>

#include "tilt.h"

enum { KEY_COEFFICIENT, ERROR_COEFFICIENT, ERRORS_IN_BLOCK };
enum { KEY_SUM = 0, ERROR_SUM = 2, COUNT_SUM = 4 };
/* The roots of unity are whole multiples of 1 / UNIT, so that their sums are exact. */
enum { UNIT = 1 << 14 };

typedef struct {
    int32_t real, imaginary;
} phasor;

typedef struct {
    uint32_t lowest, count; /* the frequencies are the first multiples of the lowest */
    phasor roots[];         /* r of them, and then room for a spectrum */
} frequency_list;

static void list_frequencies(tilt *tilt, uint32_t lowest, uint32_t count) {
    const qcdfr_code *code = &tilt->space->code;
    tilt->copies = code->n0 * count;
    frequency_list *list = tilt->data =
        zeroed(1, sizeof *list + ((size_t)code->r + count) * sizeof(phasor));
    list->lowest = lowest;
    list->count = count;
    for (uint32_t i = 0; count && i < code->r; i++)
        list->roots[i] = (phasor){(int32_t)lround(UNIT * cos(2 * M_PI * i / code->r)),
                                  (int32_t)lround(UNIT * sin(2 * M_PI * i / code->r))};
}

static void open_tilt(tilt *tilt) {
    list_frequencies(tilt, 1, distances_in(tilt));
    /* Where only a larger coefficient is rare, the block is too short to need a part of its own. */
    tilt->largest_sign = 7 * tilt->space->code.d / 10;
    tilt->allowed_sign = tilt->space->keys.most_coefficient;
}

/* A coefficient's square is about exponential, with mean d. */
static double log_chance(const tilt *tilt, double sign) {
    return -sign * sign / tilt->space->code.d;
}

static double size_of(double real, double imaginary) {
    return sqrt(real * real + imaginary * imaginary) / UNIT;
}

static void add_member(const tilt *tilt, uint32_t copy, support support, uint32_t index,
                       int32_t factor, int32_t *sums) {
    const frequency_list *list = tilt->data;
    if (!list->count || support.block != copy / list->count) return;
    const uint64_t frequency = (uint64_t)list->lowest * (1 + copy % list->count);
    const phasor root = list->roots[index * frequency % tilt->space->code.r];
    int32_t *sum = sums + (support.of_error ? ERROR_SUM : KEY_SUM);
    sum[0] += factor * root.real;
    sum[1] += factor * root.imaginary;
    if (support.of_error) sums[COUNT_SUM] += factor;
}

static void measure(const tilt *tilt, const int32_t *sums, double *statistics) {
    statistics[KEY_COEFFICIENT] = size_of(sums[KEY_SUM], sums[KEY_SUM + 1]);
    statistics[ERROR_COEFFICIENT] = size_of(sums[ERROR_SUM], sums[ERROR_SUM + 1]);
    statistics[ERRORS_IN_BLOCK] = sums[COUNT_SUM];
}

static void find_copies(const tilt *tilt, const particle *p, copy_search *search) {
    const qcdfr_code *code = &tilt->space->code;
    frequency_list *list = tilt->data;
    const uint32_t frequencies = list->count, r = code->r;
    const phasor *roots = list->roots;
    phasor *spectrum = list->roots + r;
    for (uint32_t block = 0; block < code->n0; block++) {
        memset(spectrum, 0, frequencies * sizeof *spectrum);
        for (uint32_t slot = block * code->d; slot < (block + 1) * code->d; slot++) {
            const uint32_t back = r - (uint32_t)((uint64_t)p->positions[slot] * list->lowest % r);
            for (uint32_t i = 0, turn = 0; i < frequencies; i++) {
                turn = difference_modulo(turn, back, r);
                spectrum[i].real += roots[turn].real;
                spectrum[i].imaginary += roots[turn].imaginary;
            }
        }
        for (uint32_t i = 0; i < frequencies; i++) {
            const double size = size_of(spectrum[i].real, spectrum[i].imaginary);
            if (size >= tilt->limit) note_copy(search, block * frequencies + i, size);
        }
    }
}

const tilt_kind GATHERED_TILT = {
    .name = "gathered",
    .region = "a block of the key has a Fourier coefficient of %g or more",
    .needs_random_keys = true,
    .is_region_slow = true,
    .first_weights = {[OWN + KEY_COEFFICIENT] = 1, [OWN + ERROR_COEFFICIENT] = 0.35},
    .open = open_tilt,
    .log_chance = log_chance,
    .add_member = add_member,
    .measure = measure,
    .find_copies = find_copies};

/* ---- At frequency r/p, for a small factor p, the arc is one residue modulo p ---- */

static void open_residue(tilt *tilt) {
    const qcdfr_code *code = &tilt->space->code;
    const uint32_t factor = small_factor(code->r);
    list_frequencies(tilt, code->r / factor, factor > 1);
    tilt->largest_sign = 3 * code->d / 4;
}

/* Modulo 2, the coefficient is real. */
static double log_chance_of_residue(const tilt *tilt, double sign) {
    return log_chance(tilt, sign) / (tilt->space->code.r % 2 ? 1 : 2);
}

const tilt_kind RESIDUE_TILT = {
    .name = "residue",
    .region = "a block of the key has a coefficient of %g or more at r/p, for r's least factor p",
    .needs_random_keys = true,
    .first_weights = {[OWN + KEY_COEFFICIENT] = 1, [OWN + ERROR_COEFFICIENT] = 0.35},
    .open = open_residue,
    .log_chance = log_chance_of_residue,
    .add_member = add_member,
    .measure = measure,
    .find_copies = find_copies};
