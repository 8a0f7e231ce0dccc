/* Random decoder settings for a code. */
#pragma once

#include "qcdfr/stream.h"

enum { CASE_SETTINGS = 12, CASE_NUMBERS = 24000 };

typedef struct {
    qcdfr_code code;
    qcdfr_spec spec;
    qcdfr_setting settings[CASE_SETTINGS];
    int32_t numbers[CASE_NUMBERS];
    size_t used;
    stream *draws;
} test_case;

extern const uint32_t case_kind_count;

void make_case(test_case *made, qcdfr_code code, uint32_t kind, bool is_brief, stream *draws);
uint32_t kind_named(const char *name);
/* Some kind that flips one position at a time, with iterations enough to decode. */
void make_long_case(test_case *made, qcdfr_code code, stream *draws);

enum { NEIGHBOUR_ENTRIES = 4096 };

typedef struct {
    qcdfr_instance instance;
    uint32_t key[NEIGHBOUR_ENTRIES], error[NEIGHBOUR_ENTRIES];
} neighbour_instance;

/* Replaces a few entries of the key and of the error. Gives `base` if that is too large to copy. */
const qcdfr_instance *make_neighbour(neighbour_instance *made, const qcdfr_code *code,
                                     const qcdfr_instance *base, stream *draws);
