#include "base/process.h"
#include "bench.h"

#ifdef __x86_64__
#include <x86intrin.h>

const char BENCH_CLOCK[] = "time-stamp counter";

static uint64_t ticks(void) {
    _mm_lfence();
    const uint64_t now = __rdtsc();
    _mm_lfence();
    return now;
}
#else
/* Other CPUs let no ordinary program count cycles. */
const char BENCH_CLOCK[] = "nanoseconds";

static uint64_t ticks(void) { return (uint64_t)(1e9 * seconds_now()); }
#endif

enum { MOST_SAMPLES = 1001, TICKS_PER_SAMPLE = 50000 };
static const double SECONDS_PER_ROW = 0.006;

static uint64_t ticks_of(void (*call)(void *), void *context, uint64_t calls) {
    const uint64_t start = ticks();
    for (uint64_t i = 0; i < calls; i++) call(context);
    return ticks() - start;
}

/* A median of short samples, which an interrupt or another process does not move. */
void bench_time_each(const bench *bench, const char *primitive, const char *variant,
                     void (*call)(void *), void *context, size_t count) {
    bench_check(bench);
    const double end = seconds_now() + SECONDS_PER_ROW;
    uint64_t calls = 1, samples[MOST_SAMPLES];
    /* This also warms the caches. */
    while ((samples[0] = ticks_of(call, context, calls)) < TICKS_PER_SAMPLE) calls *= 2;
    size_t taken = 1;
    while (taken < MOST_SAMPLES && seconds_now() < end)
        samples[taken++] = ticks_of(call, context, calls);
    sort_numbers(samples, taken);
    const uint64_t cycles = (samples[(taken - 1) / 2] + calls * count - 1) / (calls * count);
    emit(json_pack("{sI ss ss ss sI}", "task", (json_int_t)bench->task, "backend",
                   qcdfr_backend_name(bench->backend), "primitive", primitive, "variant", variant,
                   "cycles", (json_int_t)cycles));
}

void bench_time(const bench *bench, const char *primitive, const char *variant,
                void (*call)(void *), void *context) {
    bench_time_each(bench, primitive, variant, call, context, 1);
}
