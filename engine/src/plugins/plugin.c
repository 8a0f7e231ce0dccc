/* The kind behind a user's decoder, and the functions of qcdfr.h. They check the user's arguments,
 * which the engine's own operations do not. */
#include "qcdfr/plugin.h"

#include <string.h>

#include "operations.h"

_Static_assert(QC_MOST_LEVELS - MAX_THRESHOLDS <= 0, "the kernels must take all levels at once");
_Static_assert(QC_SETS <= 32, "each set has a bit of `sets_in_use`");

static const size_t MOST_MEMORY_BYTES = (size_t)1 << 32;

struct qc_state {
    qcdfr_decoder *decoder;
    const qcdfr_plugin *plugin;
    const set_operations *operations;
    size_t set_bytes;
    char *sets, *spare_sets;
    uint32_t sets_in_use; /* in this trial; the others still hold an earlier trial's members */
    void *memory;
    size_t memory_bytes, memory_capacity;
    uint32_t *key, *members;
    uint8_t *syndrome, *checks;
    int16_t *counters;
    stream choices;
    /* The largest counter while the counters that reach it are kept, and otherwise NOT_KEPT. */
    uint32_t kept_from;
};

static const uint32_t NOT_KEPT = UINT32_MAX;

static void create(qcdfr_decoder *decoder) {
    qc_state *state = decoder->kind_data;
    qcdfr_arena *arena = &decoder->arena;
    const qcdfr_code *code = &decoder->code;
    state->decoder = decoder;
    state->plugin = decoder->spec->plugin;
    state->operations = decoder->plain ? &qcdfr_plain_operations : &qcdfr_packed_operations;
    state->set_bytes = state->operations->set_bytes(decoder);
    state->sets = qcdfr_scratch(arena, QC_SETS * state->set_bytes);
    state->spare_sets = qcdfr_scratch(arena, QC_MOST_LEVELS * state->set_bytes);
    state->key = qcdfr_scratch(arena, sizeof *state->key * code->n0 * code->d);
    state->members = qcdfr_scratch(arena, sizeof *state->members * decoder_length(decoder));
    state->syndrome = qcdfr_scratch(arena, code->r);
    state->checks = qcdfr_scratch(arena, room_for_checks(code));
    state->counters = qcdfr_scratch(arena, sizeof *state->counters * decoder_length(decoder));
    state->plugin->prepare(state->plugin);
}

static void start(qcdfr_decoder *decoder) {
    qc_state *state = decoder->kind_data;
    state->sets_in_use = 0;
    state->memory_bytes = 0;
}

static void step(qcdfr_decoder *decoder) {
    qc_state *state = decoder->kind_data;
    qcdfr_status *status = &decoder->status;
    state->choices = decoder_stream(decoder);
    state->kept_from = NOT_KEPT;
    state->plugin->step(state->plugin, state, decoder->trial);
    status->path_digest =
        (status->path_digest ^ status->syndrome_weight ^ status->residual_weight << 16) *
        0x01000193U;
}

const qcdfr_kind qcdfr_plugin_kind = {
    .data_bytes = sizeof(qc_state), .create = create, .start = start, .step = step};

const qc_code *qc_get_code(qc_state *state) { return &state->plugin->code; }

double qc_setting(qc_state *state, const char *name) {
    const qcdfr_plugin *plugin = state->plugin;
    for (size_t i = 0; i < plugin->setting_count; i++)
        if (strcmp(plugin->settings[i].name, name) == 0) return plugin->settings[i].value;
    plugin->refuse("asked for the setting '%s', which its `settings` lack", name);
}

int qc_iteration(qc_state *state) { return (int)state->decoder->status.iterations; }

int qc_syndrome_weight(qc_state *state) { return (int)state->decoder->status.syndrome_weight; }

int qc_initial_syndrome_weight(qc_state *state) {
    return (int)state->decoder->status.initial_syndrome_weight;
}

int qc_largest_counter(qc_state *state) {
    if (state->kept_from == NOT_KEPT)
        state->kept_from = state->operations->count_largest(state->decoder);
    return (int)state->kept_from;
}

/* A copy, since the engine would go on using a key that the user's code had written to. */
const uint32_t *qc_key(qc_state *state) {
    const qcdfr_code *code = &state->decoder->code;
    return memcpy(state->key, qcdfr_sorted_key(state->decoder),
                  sizeof *state->key * code->n0 * code->d);
}

const uint8_t *qc_syndrome(qc_state *state) {
    state->operations->unpack_syndrome(state->decoder, state->syndrome);
    return state->syndrome;
}

const int16_t *qc_counters(qc_state *state) {
    state->operations->count_all(state->decoder, state->checks, state->counters);
    return state->counters;
}

uint32_t qc_random_below(qc_state *state, uint32_t bound) {
    if (!bound) state->plugin->refuse("asked for a random number below 0");
    return stream_below(&state->choices, bound);
}

void *qc_memory(qc_state *state, size_t bytes) {
    if (state->memory_bytes && bytes > state->memory_bytes)
        state->plugin->refuse("asked for %zu bytes of memory, after %zu in the same trial", bytes,
                              state->memory_bytes);
    if (state->memory_bytes || !bytes) return state->memory;
    if (bytes > MOST_MEMORY_BYTES)
        state->plugin->refuse("asked for %zu bytes of memory; the limit is 4 GiB", bytes);
    if (bytes > state->memory_capacity) {
        state->memory_capacity += bytes;
        state->memory = qcdfr_scratch(&state->decoder->arena, state->memory_capacity);
        if (!state->memory) state->plugin->refuse("asked for more memory than is free");
    }
    state->memory_bytes = bytes;
    return memset(state->memory, 0, bytes);
}

void qc_give_up(qc_state *state) { state->decoder->status.gave_up = true; }

qc_set *qc_get_set(qc_state *state, int number) {
    if (number < 0 || number >= QC_SETS)
        state->plugin->refuse("asked for set %d, but the sets are 0 to %d", number, QC_SETS - 1);
    char *set = state->sets + number * state->set_bytes;
    if (!(state->sets_in_use >> number & 1)) memset(set, 0, state->set_bytes);
    state->sets_in_use |= 1U << number;
    return (qc_set *)set;
}

static qcdfr_set *checked(const qc_state *state, const qc_set *set) {
    if ((uintptr_t)set - (uintptr_t)state->sets >= QC_SETS * state->set_bytes)
        state->plugin->refuse("passed a set that is not from qc_get_set in this trial");
    return (qcdfr_set *)set;
}

/* `other`, or a copy of it if it is the set that is about to be written. */
static const qcdfr_set *apart_from(const qc_state *state, const qc_set *set, const qc_set *other) {
    return other == set ? memcpy(state->spare_sets, checked(state, other), state->set_bytes)
                        : checked(state, other);
}

static uint32_t clamped(const qc_state *state, int threshold) {
    const int d = state->plugin->code.d;
    return threshold < 0 ? 0 : (uint32_t)(threshold > d ? d + 1 : threshold);
}

void qc_select(qc_state *state, qc_set *set, int threshold, const qc_set *among) {
    const uint32_t least = clamped(state, threshold);
    if (!among && least >= state->kept_from) {
        state->operations->at_least(state->decoder, least, checked(state, set));
        return;
    }
    state->kept_from = NOT_KEPT;
    state->operations->select(state->decoder, least, among ? apart_from(state, set, among) : NULL,
                              checked(state, set));
}

void qc_select_levels(qc_state *state, qc_set *const *sets, const int *thresholds, int count) {
    if (count < 1 || count > QC_MOST_LEVELS)
        state->plugin->refuse("asked for %d levels, not 1 to %d", count, QC_MOST_LEVELS);
    /* The engine wants the lowest threshold first, so the levels are rotated. */
    int lowest = 0;
    for (int i = 1; i < count; i++)
        if (thresholds[i] < thresholds[lowest]) lowest = i;
    uint32_t rotated[QC_MOST_LEVELS];
    for (int i = 0; i < count; i++) rotated[i] = clamped(state, thresholds[(lowest + i) % count]);
    state->kept_from = NOT_KEPT;
    state->operations->select_levels(state->decoder, rotated, (size_t)count,
                                     (qcdfr_set *)state->spare_sets);
    for (int i = 0; i < count; i++)
        memcpy(checked(state, sets[(lowest + i) % count]), state->spare_sets + i * state->set_bytes,
               state->set_bytes);
}

void qc_select_estimate(qc_state *state, qc_set *set) {
    state->operations->get_guess(state->decoder, checked(state, set));
}

void qc_clear(qc_state *state, qc_set *set) { memset(checked(state, set), 0, state->set_bytes); }

void qc_toggle(qc_state *state, qc_set *set, int position) {
    const int n = state->plugin->code.n;
    if (position < 0 || position >= n)
        state->plugin->refuse("named position %d, but the positions are 0 to %d", position, n - 1);
    state->operations->toggle(state->decoder, checked(state, set), (uint32_t)position);
}

void qc_add(qc_state *state, qc_set *set, const qc_set *other) {
    const qcdfr_set *added = apart_from(state, set, other);
    state->operations->copy_within(state->decoder, checked(state, set), added, added);
}

void qc_subtract(qc_state *state, qc_set *set, const qc_set *other) {
    state->operations->subtract(state->decoder, checked(state, set), apart_from(state, set, other));
}

const uint32_t *qc_members(qc_state *state, const qc_set *set, int *count) {
    *count = (int)state->operations->list(state->decoder, checked(state, set), state->members);
    return state->members;
}

void qc_flip(qc_state *state, const qc_set *set) {
    state->kept_from = NOT_KEPT;
    state->operations->flip(state->decoder, checked(state, set));
}
