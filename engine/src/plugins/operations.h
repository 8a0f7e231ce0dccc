/* What the functions of qcdfr.h need of a representation. A user's decoder is written once, so the
 * reference back end checks it by doing these operations in the plain way. */
#pragma once

#include "fast.h"

/* A set is `set_bytes` bytes, and empty if they are zero. Thresholds are at most d + 1, and no two
 * arguments are the same set. The functions are those of fast.h. */
typedef struct {
    size_t (*set_bytes)(const qcdfr_decoder *decoder);
    void (*toggle)(const qcdfr_decoder *decoder, qcdfr_set *set, uint32_t position);
    void (*subtract)(const qcdfr_decoder *decoder, qcdfr_set *set, const qcdfr_set *removed);
    void (*copy_within)(const qcdfr_decoder *decoder, qcdfr_set *to, const qcdfr_set *from,
                        const qcdfr_set *within);
    uint32_t (*list)(const qcdfr_decoder *decoder, const qcdfr_set *set, uint32_t *positions);
    void (*get_guess)(const qcdfr_decoder *decoder, qcdfr_set *guess);
    void (*unpack_syndrome)(qcdfr_decoder *decoder, uint8_t *checks);
    void (*flip)(qcdfr_decoder *decoder, const qcdfr_set *set);
    void (*select)(qcdfr_decoder *decoder, uint32_t threshold, const qcdfr_set *among,
                   qcdfr_set *selected);
    void (*select_levels)(qcdfr_decoder *decoder, const uint32_t *thresholds, size_t levels,
                          qcdfr_set *sets);
    uint32_t (*count_largest)(qcdfr_decoder *decoder);
    void (*at_least)(qcdfr_decoder *decoder, uint32_t threshold, qcdfr_set *selected);
    /* Writes every counter. `checks` is room for qcdfr_count_bytes. */
    void (*count_all)(qcdfr_decoder *decoder, uint8_t *checks, int16_t *counters);
} set_operations;

extern const set_operations qcdfr_plain_operations, qcdfr_packed_operations;

enum { BYTES_COUNTED_AT_ONCE = 128 };

static inline size_t room_for_checks(const qcdfr_code *code) {
    return (size_t)2 * code->r + BYTES_COUNTED_AT_ONCE;
}

/* Writes every counter, from a byte for each check at the start of `room_for_checks` bytes, which
 * it overwrites. */
void qcdfr_count_bytes(const qcdfr_code *code, const uint32_t *key, uint8_t *checks,
                       int16_t *counters);
