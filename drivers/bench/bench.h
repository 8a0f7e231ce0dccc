/* qcdfr-bench: the cycles of the constant-time library's primitives, for one code and back end. */
#pragma once

#include <jansson.h>

#include "qcdfr/arena.h"

/* Above this r, the rows that would take many seconds are left out. */
enum { BENCH_SLOW_ROWS_UP_TO = 1 << 16 };

typedef struct {
    size_t task; /* its number in the job */
    qcdfr_code code;
    const qcdfr_spec *decoder;
    json_t *margins; /* of the arithmetic that may fail, from measure.py */
    qcdfr_backend backend;
    qcdfr_instance instance; /* a uniform key and error of the code, as supports */
    qcdfr_arena arena;       /* for buffers; released after each group of rows */
} bench;

/* What a "cycle" is. */
extern const char BENCH_CLOCK[];

/* Prints one row: the median cycles of a call. Rows of one primitive are ways to do the same job,
 * the plainest first. */
void bench_time(const bench *bench, const char *primitive, const char *variant,
                void (*call)(void *), void *context);
/* The same, divided by the number of things that a call does. */
void bench_time_each(const bench *bench, const char *primitive, const char *variant,
                     void (*call)(void *), void *context, size_t count);

/* Ends the process if something could not be made. */
void bench_check(const bench *bench);
/* The instance's syndrome, which also serves as a dense polynomial. */
uint64_t *bench_syndrome(bench *bench);

void bench_counters(bench *bench);
void bench_sparse_multiplication(bench *bench);
void bench_ring_multiplication(bench *bench);
void bench_inversion(bench *bench);
void bench_decoder(bench *bench);
/* Only with OpenSSL and libsodium. */
void bench_symmetric(bench *bench);
void bench_qcbits(bench *bench);
void bench_batches(bench *bench);
