/* What a decoder kind sees. Each kind exists twice: in reference/, over plain arrays, and in
 * decoders/, over packed sets. */
#pragma once

#include "qcdfr/external.h"
#include "qcdfr/stream.h"
#include "qcdfr/table.h"

typedef struct {
    size_t data_bytes;
    /* Optional: reads the settings into `kind_data`, and allocates. */
    void (*create)(qcdfr_decoder *decoder);
    /* Optional: resets the kind's own state for a new instance. */
    void (*start)(qcdfr_decoder *decoder);
    /* Does iteration number `status.iterations`, counted from 1. */
    void (*step)(qcdfr_decoder *decoder);
} qcdfr_kind;

/* How the key, syndrome and residual are held: plain or packed. */
typedef struct {
    void (*create)(qcdfr_decoder *decoder);
    /* Bit k of `changed_blocks` is set if block k may be new. */
    void (*set_key)(qcdfr_decoder *decoder, uint32_t changed_blocks);
    /* Sets the syndrome and its weight. */
    void (*start)(qcdfr_decoder *decoder, const qcdfr_instance *instance);
    /* Optional: `start` for qcdfr_decoder_start_near. It calls qcdfr_use_key itself. */
    void (*start_near)(qcdfr_decoder *decoder, const qcdfr_instance *instance);
    void (*residual)(const qcdfr_decoder *decoder, uint32_t *positions);
    /* Optional: skips iterations whose outcome is already known. */
    void (*finish)(qcdfr_decoder *decoder);
    /* Optional: drops what was derived from the state, because the state has been replaced. */
    void (*forget)(qcdfr_decoder *decoder);
} qcdfr_representation;

/* The fast decoders' ways to avoid work. None changes a result, which the tests show by switching
 * each one off. */
typedef enum {
    SHORTCUT_DROP_TILES,    /* leaves a tile once none of its counters can reach the threshold */
    SHORTCUT_PROBE_FEW,     /* takes the counters of a sparse set one by one */
    SHORTCUT_FROM_RESIDUAL, /* computes the syndrome from the residual, not from the flips */
    SHORTCUT_KEEP_UNROLLED, /* does not unroll a syndrome again that has not changed */
    SHORTCUT_ONLY_RESIDUAL, /* counts only at the residual, once all else is proved too low */
    SHORTCUT_BOUND_BY_OVERLAPS, /* after a flip, a sweep bounds the next counters by column overlaps
                                 */
    SHORTCUT_PATCH_START,       /* gets the first syndrome from that of a neighbouring instance */
    SHORTCUT_PATCH_KEY,         /* changes a few entries of the unrolled key in place */
    SHORTCUT_SKIP_FIXED_POINT,  /* skips the iterations after one that flipped nothing */
    SHORTCUT_SKIP_CYCLE,        /* skips the repetitions of a cycle */
    SHORTCUT_PLAN_FLIPS,        /* plans single flips from the counters of the residual alone */
    SHORTCUT_ONLY_PROSPECTS,    /* a probe skips a position that is proved too low */
    SHORTCUT_ANY_ORDER,         /* skips random choices that cannot change the outcome */
    SHORTCUT_FIRST_BELIEFS,     /* the first messages of belief propagation all have one size */
    SHORTCUT_COUNT
} shortcut;

typedef struct {
    bool is_off[SHORTCUT_COUNT];
    uint64_t uses[SHORTCUT_COUNT];
} qcdfr_shortcuts;

struct qcdfr_decoder {
    qcdfr_arena arena;
    qcdfr_code code;
    const qcdfr_spec *spec;
    qcdfr_backend backend;
    uint32_t max_iterations;
    const qcdfr_kind *kind;
    const qcdfr_representation *representation;
    const qcdfr_external *external;
    struct qcdfr_plain *plain;
    struct qcdfr_packed *packed;
    void *kind_data;
    /* For fast kinds: a set for any use within one step. */
    struct qcdfr_set *flips;
    /* Not NULL if near-codewords are repaired. The fast form unpacks the syndrome to here. */
    uint8_t *repair_checks;
    /* A fast kind sets this if, from some iteration on, a step depends on the residual alone. A
     * step that flips nothing then proves a fixed point, and a residual that comes back a cycle. */
    uint32_t memoryless_from;

    uint32_t *key, *sorted_key;
    bool has_key, has_sorted_key;
    qcdfr_seed seed;
    uint64_t trial;
    qcdfr_status status;
    bool is_finishing; /* nobody sees the state before the end */

    qcdfr_shortcuts shortcuts;
};

/* Call where a shortcut applies. Counts the use, unless a test has switched the shortcut off. */
static inline bool take_shortcut(qcdfr_shortcuts *shortcuts, shortcut which) {
    shortcuts->uses[which] += !shortcuts->is_off[which];
    return !shortcuts->is_off[which];
}

extern const qcdfr_representation qcdfr_plain_representation, qcdfr_packed_representation,
    qcdfr_external_representation;
extern const qcdfr_kind qcdfr_external_kind, qcdfr_plugin_kind;

/* If the syndrome, whose weight must be d, is that of a near-codeword, these flip that word. */
void qcdfr_reference_repair(qcdfr_decoder *decoder);
void qcdfr_fast_repair(qcdfr_decoder *decoder);

void qcdfr_use_key(qcdfr_decoder *decoder, const uint32_t *key);
/* Random choices index the sorted supports, so that they do not depend on how a key was drawn. */
const uint32_t *qcdfr_sorted_key(qcdfr_decoder *decoder);

static inline uint32_t decoder_number(qcdfr_decoder *decoder, const char *name, uint32_t low,
                                      uint32_t high) {
    return qcdfr_number(&decoder->arena, decoder->spec, name, low, high);
}

static inline qcdfr_table decoder_table(qcdfr_decoder *decoder, const char *name) {
    return qcdfr_table_setting(&decoder->arena, decoder->spec, name);
}

/* The random choices of the iteration under way. */
static inline stream decoder_stream(const qcdfr_decoder *decoder) {
    return stream_open(decoder->seed, STREAM_DECODER, decoder->trial, decoder->status.iterations);
}

static inline uint32_t decoder_length(const qcdfr_decoder *decoder) {
    return decoder->code.n0 * decoder->code.r;
}

static inline uint32_t decoder_majority(const qcdfr_decoder *decoder) {
    return (decoder->code.d + 1) / 2;
}

/* The check that an entry of the support gives to the position at `index` of its block. */
static inline uint32_t check_of(uint32_t index, uint32_t offset, uint32_t r) {
    return index + offset < r ? index + offset : index + offset - r;
}

/* A uniform unsatisfied check, given one byte for each. There must be one. */
static inline uint32_t draw_unsatisfied(stream *choices, const uint8_t *checks, uint32_t r) {
    for (;;) {
        const uint32_t check = stream_below(choices, r);
        if (checks[check]) return check;
    }
}

/* The n0*d positions of a check are numbered by block, then along the sorted support. */
static inline uint32_t position_on_check(qcdfr_decoder *decoder, uint32_t check, uint32_t number) {
    const uint32_t r = decoder->code.r, offset = qcdfr_sorted_key(decoder)[number];
    return number / decoder->code.d * r + (check >= offset ? check - offset : check + r - offset);
}

static inline bool syndrome_is_explained(const qcdfr_decoder *decoder) {
    return decoder->status.syndrome_weight <= decoder->code.noise;
}
