/* Each pair of an error and an entry of the same block of the key is an *edge*, from that error to
 * one check. Every check lists the errors of its edges. */
#include "qcdfr/error_counters.h"

#include <string.h>

enum { ROW_MEMBERS = 7 };

typedef struct {
    uint16_t members[ROW_MEMBERS], count;
} check_row;

/* The members of a check past its row form a linked list. Link 0 stands for none. */
typedef struct {
    uint32_t next;
    uint16_t member;
} spilled_member;

/* The filled slots of one block, in no order: their indices modulo r, and their numbers. */
typedef struct {
    uint32_t count, *indices;
    uint16_t *slots; /* of errors, counted from the first error */
} slot_list;

struct qcdfr_error_counters {
    qcdfr_code code;
    uint32_t first_error, syndrome_weight;
    check_row *rows;
    /* By check, with room to repeat the first ones: all bits set if it is satisfied, and what
     * toggling it would score. */
    int16_t *even_masks, *gains;
    int16_t *scores;
    uint32_t *first_spilled, free_link, unused_link;
    spilled_member *spilled;
    slot_list entries[QCDFR_MAX_BLOCKS], errors[QCDFR_MAX_BLOCKS];
    uint32_t *positions, *places; /* by slot; a place is within the slot's list */
    /* By error. One more serves all the noise, whose counter nobody reads. */
    int16_t *counters, *trial_counters;
    uint32_t *checks;           /* of the edges of one slot */
    uint16_t *rising, *falling; /* the errors whose counters these edges change */
};

qcdfr_error_counters *qcdfr_new_error_counters(qcdfr_arena *arena, const qcdfr_code *code) {
    qcdfr_error_counters *self = qcdfr_scratch(arena, sizeof *self);
    if (!self) return NULL;
    const size_t edges = (size_t)code->t * code->d + code->noise;
    const size_t first_error = (size_t)code->n0 * code->d + code->noise;
    self->code = *code;
    self->first_error = (uint32_t)first_error;
    self->unused_link = 1;
    self->rows = qcdfr_scratch(arena, code->r * sizeof *self->rows);
    const size_t repeated_bytes = ((size_t)code->r + QCDFR_MOST_SCORED) * sizeof(int16_t);
    self->even_masks = qcdfr_scratch(arena, repeated_bytes);
    if (self->even_masks) memset(self->even_masks, -1, code->r * sizeof(int16_t));
    self->gains = qcdfr_scratch(arena, repeated_bytes);
    self->scores = qcdfr_scratch(arena, QCDFR_MOST_SCORED * sizeof(int16_t));
    self->first_spilled = qcdfr_scratch(arena, code->r * sizeof *self->first_spilled);
    self->spilled = qcdfr_scratch(arena, (edges + 1) * sizeof *self->spilled);
    for (size_t block = 0; block < code->n0; block++) {
        self->entries[block].indices = qcdfr_scratch(arena, code->d * sizeof(uint32_t));
        self->entries[block].slots = qcdfr_scratch(arena, code->d * sizeof(uint16_t));
        self->errors[block].indices = qcdfr_scratch(arena, code->t * sizeof(uint32_t));
        self->errors[block].slots = qcdfr_scratch(arena, code->t * sizeof(uint16_t));
    }
    self->positions = qcdfr_scratch(arena, (first_error + code->t) * sizeof(uint32_t));
    self->places = qcdfr_scratch(arena, (first_error + code->t) * sizeof(uint32_t));
    self->counters = qcdfr_scratch(arena, (code->t + 1) * sizeof(int16_t));
    self->trial_counters = qcdfr_scratch(arena, (code->t + 1) * sizeof(int16_t));
    self->checks = qcdfr_scratch(arena, (code->t + code->d + 1) * sizeof(uint32_t));
    self->rising = qcdfr_scratch(arena, edges * sizeof(uint16_t) + sizeof(check_row));
    self->falling = qcdfr_scratch(arena, edges * sizeof(uint16_t) + sizeof(check_row));
    return self;
}

/* The edges that a slot has at a position. Their checks are distinct, and lie in `checks`. */
typedef struct {
    uint32_t count;
    const uint16_t *slots; /* of each edge's error; NULL if all are of `error` */
    uint16_t error;
    slot_list *own_list; /* NULL for noise */
    uint32_t index;
} edge_list;

static edge_list list_edges(qcdfr_error_counters *self, uint32_t slot, uint32_t position) {
    const uint32_t r = self->code.r, d = self->code.d;
    edge_list edges = {.count = 1, .error = (uint16_t)self->code.t, .index = position};
    const slot_list *partners = NULL;
    if (slot >= self->first_error) {
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): r is never 0 */
        edges.own_list = self->errors + position / r;
        edges.index = position % r;
        edges.error = (uint16_t)(slot - self->first_error);
        partners = self->entries + position / r;
    } else if (slot < self->code.n0 * d) {
        edges.own_list = self->entries + slot / d;
        partners = self->errors + slot / d;
        edges.slots = partners->slots;
    } else {
        self->checks[0] = position;
        return edges;
    }
    const int32_t *restrict indices = (const int32_t *)partners->indices;
    int32_t *restrict checks = (int32_t *)self->checks;
    const int32_t wrapped = (int32_t)edges.index - (int32_t)r;
    edges.count = partners->count;
    for (uint32_t i = 0; i < edges.count; i++)
        checks[i] = indices[i] + wrapped + ((indices[i] + wrapped) >> 31 & (int32_t)r);
    return edges;
}

static uint16_t error_of_edge(const edge_list *edges, uint32_t i) {
    return edges->slots ? edges->slots[i] : edges->error;
}

static uint16_t *list_spilled(const qcdfr_error_counters *self, uint32_t check, uint16_t *end) {
    for (uint32_t link = self->first_spilled[check]; link; link = self->spilled[link].next)
        *end++ = self->spilled[link].member;
    return end;
}

/* Changes the counters as the edges do by toggling their checks, which must not list them. `sign`
 * is 1 if the edges come, and -1 if they go. Returns the change in the syndrome's weight. */
static int32_t toggle_checks(qcdfr_error_counters *self, const edge_list *edges, int16_t sign,
                             int16_t *counters) {
    const check_row *rows = self->rows;
    const uint32_t *checks = self->checks;
    uint16_t *rising = self->rising, *falling = self->falling;
    int32_t odd_checks = 0;
    /* Whole rows are copied to both lists, so that no branch depends on their lengths. */
    for (uint32_t i = 0, end = edges->count; i < end; i++) {
        const check_row row = rows[checks[i]];
        const uint32_t count = rows[checks[i]].count, is_odd = count & 1;
        memcpy(rising, &row, sizeof row);
        memcpy(falling, &row, sizeof row);
        if (__builtin_expect(count > ROW_MEMBERS, 0))
            list_spilled(self, checks[i], (is_odd ? falling : rising) + ROW_MEMBERS);
        rising += count & (is_odd - 1);
        falling += count & -is_odd;
        odd_checks += (int32_t)is_odd;
    }
    for (const uint16_t *member = self->rising; member < rising; member++)
        counters[*member] = (int16_t)(counters[*member] + sign);
    for (const uint16_t *member = self->falling; member < falling; member++)
        counters[*member] = (int16_t)(counters[*member] - sign);
    const int32_t even_checks = (int32_t)edges->count - odd_checks;
    if (!edges->slots)
        counters[edges->error] = (int16_t)(counters[edges->error] + sign * even_checks);
    for (uint32_t i = 0; edges->slots && i < edges->count; i++)
        counters[edges->slots[i]] =
            (int16_t)(counters[edges->slots[i]] + (sign & self->even_masks[checks[i]]));
    return sign * (even_checks - odd_checks);
}

static void join_check(qcdfr_error_counters *self, uint32_t check, uint16_t error) {
    check_row *row = self->rows + check;
    self->even_masks[check] ^= -1;
    if (row->count++ < ROW_MEMBERS) {
        row->members[row->count - 1] = error;
        return;
    }
    const uint32_t link = self->free_link ? self->free_link : self->unused_link++;
    self->free_link = self->spilled[link].next;
    self->spilled[link] = (spilled_member){self->first_spilled[check], error};
    self->first_spilled[check] = link;
}

/* The last member takes the place of the one that leaves. */
static void leave_check(qcdfr_error_counters *self, uint32_t check, uint16_t error) {
    typedef uint16_t row_vector __attribute__((vector_size(sizeof(check_row)), may_alias));
    check_row *row = self->rows + check;
    const uint16_t count = row->count - 1;
    uint16_t last = 0;
    if (__builtin_expect(count < ROW_MEMBERS, 1)) {
        last = row->members[count];
    } else {
        const uint32_t link = self->first_spilled[check];
        last = self->spilled[link].member;
        self->first_spilled[check] = self->spilled[link].next;
        self->spilled[link].next = self->free_link;
        self->free_link = link;
        for (uint32_t at = self->first_spilled[check]; at; at = self->spilled[at].next)
            if (self->spilled[at].member == error) self->spilled[at].member = last;
    }
    const row_vector before = *(row_vector *)row;
    *(row_vector *)row = before ^ ((row_vector)(before == error) & (uint16_t)(error ^ last));
    row->count = count;
    self->even_masks[check] ^= -1;
}

void qcdfr_fill_slot(qcdfr_error_counters *self, uint32_t slot, uint32_t position) {
    const edge_list edges = list_edges(self, slot, position);
    self->syndrome_weight += toggle_checks(self, &edges, 1, self->counters);
    for (uint32_t i = 0; i < edges.count; i++)
        join_check(self, self->checks[i], error_of_edge(&edges, i));
    self->positions[slot] = position;
    slot_list *list = edges.own_list;
    if (!list) return;
    self->places[slot] = list->count;
    list->indices[list->count] = edges.index;
    list->slots[list->count++] = edges.slots ? (uint16_t)slot : edges.error;
}

void qcdfr_empty_slot(qcdfr_error_counters *self, uint32_t slot) {
    const edge_list edges = list_edges(self, slot, self->positions[slot]);
    for (uint32_t i = 0; i < edges.count; i++)
        leave_check(self, self->checks[i], error_of_edge(&edges, i));
    self->syndrome_weight += toggle_checks(self, &edges, -1, self->counters);
    slot_list *list = edges.own_list;
    if (!list) return;
    const uint32_t place = self->places[slot], last = --list->count;
    list->indices[place] = list->indices[last];
    list->slots[place] = list->slots[last];
    self->places[list->slots[place] + (edges.slots ? 0 : self->first_error)] = place;
}

qcdfr_counter_reading qcdfr_read_counters(const qcdfr_error_counters *self) {
    return (qcdfr_counter_reading){self->syndrome_weight, self->counters};
}

uint32_t qcdfr_counter_at(qcdfr_error_counters *self, uint32_t position) {
    const uint32_t count = list_edges(self, self->first_error, position).count;
    uint32_t counter = 0;
    for (uint32_t i = 0; i < count; i++) counter += !self->even_masks[self->checks[i]];
    return counter;
}

qcdfr_counter_reading qcdfr_read_counters_with(qcdfr_error_counters *self, uint32_t slot,
                                               uint32_t position) {
    const edge_list edges = list_edges(self, slot, position);
    memcpy(self->trial_counters, self->counters, (self->code.t + 1) * sizeof(int16_t));
    const int32_t change = toggle_checks(self, &edges, 1, self->trial_counters);
    return (qcdfr_counter_reading){self->syndrome_weight + change, self->trial_counters};
}

/* ---- Scores of many positions ---- */

static void find_gains(qcdfr_error_counters *self, const qcdfr_slopes *slopes,
                       int16_t of_even_check) {
    const int16_t *restrict even_masks = self->even_masks;
    int16_t *restrict gains = self->gains;
    for (uint32_t check = 0, r = self->code.r; check < r; check++)
        gains[check] = (int16_t)(even_masks[check] & of_even_check);
    const uint32_t watched_checks = list_edges(self, self->first_error, slopes->watched).count;
    for (const uint32_t *check = self->checks; check < self->checks + watched_checks; check++)
        gains[*check] = (int16_t)(gains[*check] +
                                  (even_masks[*check] ? slopes->of_watched : -slopes->of_watched));
    for (const slot_list *list = self->errors; list < self->errors + self->code.n0; list++)
        for (const uint16_t *error = list->slots; error < list->slots + list->count; error++) {
            const uint32_t slot = self->first_error + *error;
            const uint32_t count = list_edges(self, slot, self->positions[slot]).count;
            const int16_t by_mask[] = {slopes->of_rise[self->counters[*error]],
                                       slopes->of_fall[self->counters[*error]]};
#pragma GCC unroll 4
            for (const uint32_t *check = self->checks; check < self->checks + count; check++)
                gains[*check] = (int16_t)(gains[*check] + by_mask[even_masks[*check] + 1]);
        }
}

const int16_t *qcdfr_score_positions(qcdfr_error_counters *self, uint32_t slot, uint32_t first,
                                     uint32_t count, const qcdfr_slopes *slopes) {
    typedef uint16_t lanes __attribute__((vector_size(16), aligned(2), may_alias));
    enum { LANES = sizeof(lanes) / sizeof(int16_t), VECTORS = 8 };
    const bool is_error = slot >= self->first_error;
    find_gains(self, slopes,
               (int16_t)(2 * slopes->of_syndrome + (is_error ? slopes->of_new_error : 0)));
    memcpy(self->gains + self->code.r, self->gains, count * sizeof(int16_t));
    memcpy(self->even_masks + self->code.r, self->even_masks, count * sizeof(int16_t));
    /* The checks of neighbouring positions are neighbours too. */
    const edge_list edges = list_edges(self, slot, first);
    for (uint32_t done = 0; done < count; done += VECTORS * LANES) {
        lanes sums[VECTORS] = {0};
        for (uint32_t i = 0; i < edges.count; i++) {
            const lanes *gains = (const lanes *)(self->gains + self->checks[i] + done);
            for (int v = 0; v < VECTORS; v++) sums[v] += gains[v];
            if (is_error) continue;
            const lanes *masks = (const lanes *)(self->even_masks + self->checks[i] + done);
            const uint16_t own_gain = (uint16_t)slopes->of_rise[self->counters[edges.slots[i]]];
            for (int v = 0; v < VECTORS; v++) sums[v] += masks[v] & own_gain;
        }
        memcpy(self->scores + done, sums, sizeof sums);
    }
    return self->scores;
}
