/* With g a generator modulo r, position g^a adds the root of unity number g^(a + b) at the
 * frequency g^b. So in the order of their logarithms, all frequencies get one run of a table. */
#include "qcdfr/fourier.h"

#include <string.h>

typedef struct {
    int16_t real, imaginary;
} phasor;

struct qcdfr_fourier_filter {
    qcdfr_code code;
    uint32_t frequencies; /* the others are their negatives */
    int32_t squared_limit;
    uint32_t *logarithms; /* by position; that of 0 leads to a run of ones in `roots` */
    phasor *roots;
    uint32_t *key; /* whose coefficients `sums` holds, block by block */
    phasor *sums;
    bool has_key;
};

/* False unless the powers of that number are all residues but 0. */
static bool take_logarithms(uint32_t *logarithms, uint32_t r, uint64_t generator) {
    uint64_t power = 1;
    for (uint32_t i = 0; i < r - 1; i++, power = power * generator % r) {
        if (i && power == 1) return false;
        logarithms[power] = i;
    }
    return power == 1;
}

static bool is_odd_prime(uint32_t r) {
    for (uint32_t factor = 2; factor * factor <= r; factor++)
        if (r % factor == 0) return false;
    return r > 2;
}

static int16_t rounded(double x) { return (int16_t)(x + (x < 0 ? -0.5 : 0.5)); }

/* By its series, since the engine needs no mathematical library. */
static phasor root_of_unity(double turns, int16_t unit) {
    const double angle = 6.283185307179586 * (turns - 0.5);
    double cosine = 1, sine = 1;
    for (int power = 24; power; power -= 2) {
        cosine = 1 - cosine * angle * angle / (power * (power - 1));
        sine = 1 - sine * angle * angle / (power * (power + 1));
    }
    return (phasor){rounded(-unit * cosine), rounded(-unit * angle * sine)};
}

static void list_roots(qcdfr_fourier_filter *self, int16_t unit) {
    const uint32_t r = self->code.r, order = r - 1;
    for (uint32_t generator = 2; !take_logarithms(self->logarithms, r, generator);) generator++;
    for (uint32_t i = 1; i < r; i++)
        self->roots[self->logarithms[i]] = root_of_unity((double)i / r, unit);
    self->logarithms[0] = order + self->frequencies;
    for (uint32_t i = 0; i < self->frequencies; i++) {
        self->roots[order + i] = self->roots[i];
        self->roots[self->logarithms[0] + i] = (phasor){unit, 0};
    }
}

qcdfr_fourier_filter *qcdfr_new_fourier_filter(qcdfr_arena *arena, const qcdfr_code *code,
                                               const qcdfr_spec *family) {
    if (!qcdfr_find_setting(family, "fourier")) return NULL;
    const uint32_t thousandths = qcdfr_number(arena, family, "fourier", 1, 1000 * code->d);
    if (!is_odd_prime(code->r)) qcdfr_refuse(arena, "needs a prime r", "fourier");
    qcdfr_fourier_filter *self = qcdfr_scratch(arena, sizeof *self);
    if (!self) return NULL;
    const int16_t unit = (int16_t)(INT16_MAX / code->d);
    const int64_t limit = (int64_t)thousandths * unit / 1000;
    *self = (qcdfr_fourier_filter){
        .code = *code, .frequencies = code->r / 2, .squared_limit = (int32_t)(limit * limit)};
    self->logarithms = qcdfr_scratch(arena, code->r * sizeof *self->logarithms);
    self->roots = qcdfr_scratch(arena, 2 * sizeof(phasor) * code->r);
    self->key = qcdfr_scratch(arena, sizeof(uint32_t) * code->n0 * code->d);
    self->sums = qcdfr_scratch(arena, sizeof(phasor) * code->n0 * self->frequencies);
    if (arena->error.problem) return NULL;
    list_roots(self, unit);
    return self;
}

static inline void add_position(const qcdfr_fourier_filter *self, phasor *restrict sums,
                                uint32_t position, int sign) {
    const phasor *restrict roots = self->roots + self->logarithms[position];
    for (size_t i = 0; i < self->frequencies; i++) {
        sums[i].real = (int16_t)(sums[i].real + sign * roots[i].real);
        sums[i].imaginary = (int16_t)(sums[i].imaginary + sign * roots[i].imaginary);
    }
}

static void update_block(qcdfr_fourier_filter *self, size_t block, const uint32_t *support) {
    const uint32_t d = self->code.d;
    uint32_t *held = self->key + block * d, changed = 0;
    phasor *sums = self->sums + block * self->frequencies;
    for (uint32_t i = 0; i < d; i++) changed += held[i] != support[i];
    const bool starts_afresh = !self->has_key || 2 * changed > d;
    if (starts_afresh) memset(sums, 0, self->frequencies * sizeof *sums);
    for (uint32_t i = 0; i < d; i++) {
        if (!starts_afresh && held[i] == support[i]) continue;
        if (!starts_afresh) add_position(self, sums, held[i], -1);
        add_position(self, sums, held[i] = support[i], 1);
    }
}

bool qcdfr_passes_fourier_filter(qcdfr_fourier_filter *self, const uint32_t *key) {
    for (size_t block = 0; block < self->code.n0; block++)
        update_block(self, block, key + block * self->code.d);
    self->has_key = true;
    int reached = 0;
    for (size_t i = 0; i < (size_t)self->code.n0 * self->frequencies; i++) {
        const phasor sum = self->sums[i];
        reached |= sum.real * sum.real + sum.imaginary * sum.imaginary >= self->squared_limit;
    }
    return !reached;
}
