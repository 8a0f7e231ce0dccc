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

static uint32_t frequencies_of(const tilt *tilt) { return (tilt->space->code.r - 1) / 2; }

static void open_tilt(tilt *tilt) {
    const qcdfr_code *code = &tilt->space->code;
    tilt->copies = code->n0 * frequencies_of(tilt);
    /* Where only a larger coefficient is rare, the block is too short to need a part of its own. */
    tilt->largest_sign = 7 * code->d / 10;
    phasor *roots = tilt->data = zeroed((size_t)code->r + frequencies_of(tilt), sizeof *roots);
    for (uint32_t i = 0; i < code->r; i++)
        roots[i] = (phasor){(int32_t)lround(UNIT * cos(2 * M_PI * i / code->r)),
                            (int32_t)lround(UNIT * sin(2 * M_PI * i / code->r))};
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
    if (support.block != copy / frequencies_of(tilt)) return;
    const uint64_t frequency = 1 + copy % frequencies_of(tilt);
    const phasor root = ((const phasor *)tilt->data)[index * frequency % tilt->space->code.r];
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
    const uint32_t frequencies = frequencies_of(tilt), r = code->r;
    const phasor *roots = tilt->data;
    phasor *spectrum = (phasor *)tilt->data + r;
    for (uint32_t block = 0; block < code->n0; block++) {
        memset(spectrum, 0, frequencies * sizeof *spectrum);
        for (uint32_t slot = block * code->d; slot < (block + 1) * code->d; slot++)
            for (uint32_t i = 0, back = r - p->positions[slot], turn = 0; i < frequencies; i++) {
                turn = difference_modulo(turn, back, r);
                spectrum[i].real += roots[turn].real;
                spectrum[i].imaginary += roots[turn].imaginary;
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
    .is_region_of_key = true,
    .is_region_slow = true,
    .first_weights = {[OWN + KEY_COEFFICIENT] = 1, [OWN + ERROR_COEFFICIENT] = 0.35},
    .open = open_tilt,
    .log_chance = log_chance,
    .add_member = add_member,
    .measure = measure,
    .find_copies = find_copies};
