/* The representation of the fast decoders: builds it, and starts an instance in it. */
#include <string.h>

#include "held_checks.h"
#include "residual_bound.h"
#include "syndrome.h"

static uint32_t round_up(uint32_t value, uint32_t step) { return (value + step - 1) / step * step; }

static void lay_out(qcdfr_packed *packed, const qcdfr_code *code) {
    const uint32_t vector = packed->kernels->vector_bytes, strip = (code->r + 7) / 8;
    qcdfr_layout *layout = &packed->layout;
    *layout = (qcdfr_layout){.n0 = code->n0, .r = code->r, .d = code->d, .strip = strip};
    layout->spare = 8 * strip - code->r;
    layout->block_bytes = round_up(strip, packed->kernels->tile_bytes);
    layout->wrapped_bytes = round_up(strip + layout->spare, vector);
    layout->unrolled_bytes =
        round_up(8 * strip + layout->wrapped_bytes + OVERRUN_BYTES, MAX_VECTOR_BYTES);
    layout->set_words = code->n0 * layout->block_bytes / 8;
    packed->inverse_r = inverse_of(code->r);
    packed->inverse_strip = inverse_of(strip);
}

static void create(qcdfr_decoder *decoder) {
    qcdfr_arena *arena = &decoder->arena;
    const qcdfr_code *code = &decoder->code;
    qcdfr_packed *packed = decoder->packed = qcdfr_scratch(arena, sizeof *packed);
    if (!packed) return;
    packed->kernels = qcdfr_kernels_for(decoder->backend, code->r);
    lay_out(packed, code);
    const qcdfr_layout *layout = &packed->layout;
    const size_t set = set_bytes(decoder), words = layout->set_words;
    const size_t wrapped = layout->wrapped_bytes + OVERRUN_BYTES;

    packed->error = qcdfr_state(arena, set);
    packed->residual = qcdfr_state(arena, set);
    packed->noise = qcdfr_state(arena, wrapped);
    packed->syndrome = qcdfr_state(arena, wrapped);
    packed->syndrome_is_stale = qcdfr_state(arena, sizeof(bool));
    packed->supports = decoder->key;
    packed->weight = code->d;
    packed->columns = qcdfr_scratch(arena, (size_t)code->n0 * layout->unrolled_bytes);
    packed->unrolled = qcdfr_scratch(arena, layout->unrolled_bytes);
    packed->wrapped = qcdfr_scratch(arena, wrapped);
    packed->origins = qcdfr_scratch(arena, words * sizeof(uint32_t));
    packed->words = qcdfr_scratch(arena, (words + 16) * sizeof(uint32_t));
    packed->offsets = qcdfr_scratch(arena, (sparse_limit(code) + 16) * sizeof(uint32_t));
    packed->spare_offsets = qcdfr_scratch(arena, sparse_limit(code) * sizeof(uint32_t));
    packed->listed_bits = qcdfr_scratch(arena, code->r * sizeof(uint32_t));
    packed->pending = qcdfr_scratch(arena, sparse_limit(code) * sizeof(uint64_t));
    packed->ascending = qcdfr_scratch(arena, (code->d + 1) * sizeof(uint16_t));
    packed->cutoffs = qcdfr_scratch(arena, (code->d + 1) * sizeof(uint16_t));
    packed->counters.planes = qcdfr_scratch(arena, set * (MAX_PLANES + 1));
    packed->counters.tiles = qcdfr_scratch(arena, words * sizeof *packed->counters.tiles);
    packed->sweep_scratch = qcdfr_scratch(arena, sweep_scratch_bytes(layout));
    packed->swept_blocks = qcdfr_scratch(arena, code->n0 * sizeof(swept_block));
    packed->previous.error = qcdfr_scratch(arena, code->t * sizeof(uint32_t));
    packed->previous.syndrome = qcdfr_scratch(arena, wrapped);
    decoder->flips = qcdfr_scratch(arena, set);
    packed->earlier_residual = qcdfr_scratch(arena, set);
    set_word *everything = qcdfr_scratch(arena, set);
    packed->held = qcdfr_new_held_checks(decoder);
    packed->bound = qcdfr_new_bound(decoder);
    if (arena->error.problem) return;

    for (uint32_t i = 0; i <= code->d; i++) packed->ascending[i] = (uint16_t)i;
    packed->layout.everything = everything;
    for (uint32_t j = 0; j < decoder_length(decoder); j++) toggle_position(packed, everything, j);
    for (uint32_t word = 0; word < words; word++) {
        const uint32_t block = 8 * word / layout->block_bytes,
                       byte = 8 * word % layout->block_bytes;
        packed->origins[word] = block * layout->unrolled_bytes + code->r - byte;
    }
}

static void set_key(qcdfr_decoder *decoder, uint32_t changed_blocks) {
    qcdfr_packed *packed = decoder->packed;
    forget_key(packed);
    for (size_t block = 0; block < decoder->code.n0; block++) {
        if (!(changed_blocks >> block & 1)) continue;
        qcdfr_pack(packed, decoder->key + block * decoder->code.d, decoder->code.d,
                   packed->wrapped);
        packed->kernels->polynomials.make_summand(&packed->layout, packed->wrapped,
                                                  packed->columns +
                                                      block * packed->layout.unrolled_bytes);
    }
}

static void forget(qcdfr_decoder *decoder) { forget_instance(decoder->packed); }

static void start(qcdfr_decoder *decoder, const qcdfr_instance *instance) {
    forget(decoder);
    const qcdfr_packed *packed = decoder->packed;
    const uint32_t t = decoder->code.t;
    const bool is_sparse = t <= sparse_limit(&decoder->code);
    if (decoder->code.noise)
        qcdfr_pack(packed, instance->noise, decoder->code.noise, packed->noise);
    memset(packed->error, 0, set_bytes(decoder));
    packed->kernels->sets.toggle_positions(&packed->layout, instance->error, t,
                                           (uint8_t *)packed->error,
                                           is_sparse ? packed->offsets : NULL);
    if (is_sparse) qcdfr_add_listed_columns(packed, packed->noise, t);
    memcpy(packed->residual, packed->error, set_bytes(decoder));
    if (!is_sparse) qcdfr_rebuild_syndrome(decoder);
    *packed->syndrome_is_stale = false;
    decoder->status.syndrome_weight = weight_of_syndrome(decoder);
}

enum { MOST_CHANGES = 8 };

/* Lists the old and the new value wherever two arrays differ, and returns the length of that list.
 * It stops once that exceeds 2 * MOST_CHANGES. */
static uint32_t list_changes(const uint32_t *before, const uint32_t *after, size_t size,
                             uint32_t *changes) {
    enum { STEP = 32 };
    uint32_t count = 0;
    for (size_t first = 0; first < size; first += STEP) {
        const size_t end = size - first < STEP ? size : first + STEP;
        if (memcmp(before + first, after + first, (end - first) * sizeof *before) == 0) continue;
        for (size_t i = first; i < end; i++) {
            changes[count] = before[i];
            changes[count + 1] = after[i];
            count += 2 * (before[i] != after[i]);
            if (count > 2 * MOST_CHANGES) return count;
        }
    }
    return count;
}

/* The syndrome is linear in the key and in the error. So the previous instance's is first brought
 * to the new key, with the old error, and then to the new error. False if they differ too much. */
static bool patch_start(qcdfr_decoder *decoder, const qcdfr_instance *instance) {
    qcdfr_packed *packed = decoder->packed;
    const qcdfr_code *code = &decoder->code;
    uint32_t changes[2 * MOST_CHANGES + 2];
    memcpy(packed->syndrome, packed->previous.syndrome, packed->layout.wrapped_bytes);
    for (size_t block = 0; block < code->n0; block++) {
        const uint32_t count = list_changes(decoder->key + block * code->d,
                                            instance->key + block * code->d, code->d, changes);
        if (count > 2 * MOST_CHANGES) return false;
        if (!count) continue;
        qcdfr_add_product(packed, packed->syndrome, packed->error, block, changes, count);
        if (!take_shortcut(&decoder->shortcuts, SHORTCUT_PATCH_KEY)) continue;
        packed->kernels->polynomials.patch_summand(
            &packed->layout, packed->columns + block * packed->layout.unrolled_bytes, changes,
            count);
        memcpy(decoder->key + block * code->d, instance->key + block * code->d,
               code->d * sizeof *decoder->key);
        decoder->has_sorted_key = false;
        forget_key(packed);
    }
    const uint32_t count = list_changes(packed->previous.error, instance->error, code->t, changes);
    if (count > 2 * MOST_CHANGES || !take_shortcut(&decoder->shortcuts, SHORTCUT_PATCH_START))
        return false;
    qcdfr_use_key(decoder, instance->key);
    packed->kernels->sets.toggle_positions(&packed->layout, changes, count,
                                           (uint8_t *)packed->error, packed->offsets);
    packed->kernels->polynomials.add_rotations(&packed->layout, packed->syndrome, packed->syndrome,
                                               packed->columns, packed->offsets, count);
    memcpy(packed->residual, packed->error, set_bytes(decoder));
    forget(decoder);
    *packed->syndrome_is_stale = false;
    decoder->status.syndrome_weight = weight_of_syndrome(decoder);
    return true;
}

static void start_near(qcdfr_decoder *decoder, const qcdfr_instance *instance) {
    qcdfr_packed *packed = decoder->packed;
    if (!packed->of_instance.has_previous || !patch_start(decoder, instance)) {
        qcdfr_use_key(decoder, instance->key);
        start(decoder, instance);
    }
    /* Noise is not patched, and a short error is faster to start afresh. */
    packed->of_instance.has_previous = !decoder->code.noise && decoder->code.t > 4 * MOST_CHANGES;
    if (!packed->of_instance.has_previous) return;
    memcpy(packed->previous.error, instance->error, decoder->code.t * sizeof(uint32_t));
    memcpy(packed->previous.syndrome, packed->syndrome, packed->layout.wrapped_bytes);
}

static void residual(const qcdfr_decoder *decoder, uint32_t *positions) {
    qcdfr_list(decoder, (const qcdfr_set *)decoder->packed->residual, positions);
}

const qcdfr_representation qcdfr_packed_representation = {
    create, set_key, start, start_near, residual, qcdfr_skip_repetitions, forget};
