#include <string.h>

#include "edges.h"

enum { UNUSED = UINT32_MAX };

static position_list new_list(qcdfr_arena *arena, size_t size) {
    return (position_list){.indices = qcdfr_scratch(arena, size * sizeof(uint32_t)),
                           .numbers = qcdfr_scratch(arena, size * sizeof(uint16_t))};
}

qcdfr_error_counters *qcdfr_new_error_counters(qcdfr_arena *arena, const qcdfr_code *code,
                                               qcdfr_backend backend) {
    qcdfr_error_counters *self = qcdfr_scratch(arena, sizeof *self);
    if (!self) return NULL;
    const size_t r = code->r, members = code->t + 1 + QCDFR_MOST_WATCHED;
    const size_t edges = members * code->d + code->noise, twice = 2 * r + SCORING_OVERRUN;
    self->code = *code;
    self->kernels =
        qcdfr_kernels_for(backend == QCDFR_REFERENCE ? QCDFR_PORTABLE : backend, code->r);
    self->first_error = code->n0 * code->d + code->noise;
    self->first_watched = self->member_count = code->t + 1;
    self->unused_link = 1;
    self->rows = qcdfr_scratch(arena, r * sizeof *self->rows);
    self->even_masks = qcdfr_scratch(arena, twice);
    if (self->even_masks) memset(self->even_masks, -1, r);
    self->first_spilled = qcdfr_scratch(arena, r * sizeof *self->first_spilled);
    self->spilled = qcdfr_scratch(arena, (edges + 1) * sizeof *self->spilled);
    for (size_t block = 0; block < code->n0; block++) {
        self->entries[block] = new_list(arena, code->d);
        self->errors[block] = new_list(arena, code->t);
        self->watched[block] = new_list(arena, QCDFR_MOST_WATCHED);
    }
    self->entry_positions = qcdfr_scratch(arena, self->first_error * sizeof(uint32_t));
    self->entry_places = qcdfr_scratch(arena, self->first_error * sizeof(uint32_t));
    self->positions = qcdfr_scratch(arena, members * sizeof(uint32_t));
    if (self->positions) memset(self->positions, -1, members * sizeof(uint32_t));
    self->places = qcdfr_scratch(arena, members * sizeof(uint32_t));
    self->counters = qcdfr_scratch(arena, members * sizeof(int16_t));
    self->trial_counters = qcdfr_scratch(arena, members * sizeof(int16_t));
    self->watcher_at = qcdfr_scratch(arena, code->n0 * r * sizeof(uint16_t));
    self->checks = qcdfr_scratch(arena, (members + code->d) * sizeof(uint32_t));
    self->rising = qcdfr_scratch(arena, edges * sizeof(uint16_t) + sizeof(check_row));
    self->falling = qcdfr_scratch(arena, edges * sizeof(uint16_t) + sizeof(check_row));
    self->summed_slopes = qcdfr_scratch(arena, twice * sizeof(uint16_t));
    self->gains = qcdfr_scratch(arena, twice);
    self->scores = qcdfr_scratch(arena, code->n0 * r + SCORING_OVERRUN);
    self->own_gains = qcdfr_scratch(arena, members);
    self->own_offsets = qcdfr_scratch(arena, members * sizeof(uint32_t));
    return self;
}

/* ---- Rows ---- */

static uint16_t *list_spilled(const qcdfr_error_counters *self, uint32_t check, uint16_t *end) {
    for (uint32_t link = self->first_spilled[check]; link; link = self->spilled[link].next)
        *end++ = self->spilled[link].member;
    return end;
}

/* `toggles` is 1 for the edge of an error, and 0 for that of a watched position. */
static inline void join_check(qcdfr_error_counters *self, uint32_t check, uint16_t member,
                              uint16_t toggles) {
    check_row *row = self->rows + check;
    const uint32_t count = row->state / 2;
    row->state = (row->state + 2) ^ toggles;
    self->even_masks[check] ^= -toggles;
    if (__builtin_expect(count < ROW_MEMBERS, 1)) {
        row->members[count] = member;
        return;
    }
    const uint32_t link = self->free_link ? self->free_link : self->unused_link++;
    self->free_link = self->spilled[link].next;
    self->spilled[link] = (spilled_member){self->first_spilled[check], member};
    self->first_spilled[check] = link;
}

/* The last member takes the place of the one that leaves. */
static inline void leave_check(qcdfr_error_counters *self, uint32_t check, uint16_t member,
                               uint16_t toggles) {
    typedef uint16_t row_vector __attribute__((vector_size(sizeof(check_row)), may_alias));
    check_row *row = self->rows + check;
    const uint16_t state = (row->state - 2) ^ toggles, count = state / 2;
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
            if (self->spilled[at].member == member) self->spilled[at].member = last;
    }
    const row_vector before = *(row_vector *)row;
    *(row_vector *)row = before ^ ((row_vector)(before == member) & (uint16_t)(member ^ last));
    row->state = state;
    self->even_masks[check] ^= -toggles;
}

/* ---- Lists of positions ---- */

static void append(position_list *list, uint32_t *places, uint32_t number, uint32_t index) {
    places[number] = list->count;
    list->indices[list->count] = index;
    list->numbers[list->count++] = (uint16_t)number;
}

static void take_out(position_list *list, uint32_t *places, uint32_t number) {
    const uint32_t place = places[number], last = --list->count;
    list->indices[place] = list->indices[last];
    list->numbers[place] = list->numbers[last];
    places[list->numbers[place]] = place;
}

/* ---- Slots ---- */

/* The edges that toggle checks when a slot takes a position. The checks are distinct, and lie in
 * `checks`. */
typedef struct {
    uint32_t count;
    const uint16_t *errors; /* of each edge; NULL if all are of `error` */
    uint16_t error;
    uint32_t block, index;
} edge_list;

static inline edge_list list_edges(qcdfr_error_counters *self, uint32_t slot, uint32_t position) {
    const uint32_t r = self->code.r, d = self->code.d;
    edge_list edges = {.count = 1, .error = (uint16_t)self->code.t, .index = position};
    const position_list *partners = NULL;
    if (slot >= self->first_error) {
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): r is never 0 */
        edges.block = position / r;
        edges.index = position % r;
        edges.error = (uint16_t)(slot - self->first_error);
        partners = self->entries + edges.block;
    } else if (slot < self->code.n0 * d) {
        edges.block = slot / d;
        partners = self->errors + edges.block;
        edges.errors = partners->numbers;
    } else {
        self->checks[0] = position;
        return edges;
    }
    edges.count = partners->count;
    list_checks(partners, edges.index, r, self->checks);
    return edges;
}

static uint16_t error_of_edge(const edge_list *edges, uint32_t i) {
    return edges->errors ? edges->errors[i] : edges->error;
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
        const uint32_t state = rows[checks[i]].state, count = state / 2, is_odd = state & 1;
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
    if (!edges->errors)
        counters[edges->error] = (int16_t)(counters[edges->error] + sign * even_checks);
    for (uint32_t i = 0; edges->errors && i < edges->count; i++)
        counters[edges->errors[i]] =
            (int16_t)(counters[edges->errors[i]] + (sign & (int8_t)self->even_masks[checks[i]]));
    return sign * (even_checks - odd_checks);
}

/* An entry of the key gives each watched position of its block one check, which it leaves in
 * `checks`. Returns those positions. */
static const position_list *count_watched_edges(qcdfr_error_counters *self, const edge_list *edges,
                                                int16_t sign, int16_t *counters) {
    const position_list *watched = self->watched + edges->block;
    list_checks(watched, edges->index, self->code.r, self->checks);
    for (uint32_t i = 0; i < watched->count; i++) {
        int16_t *counter = counters + watched->numbers[i];
        *counter = (int16_t)(*counter + (sign & ~(int8_t)self->even_masks[self->checks[i]]));
    }
    return watched;
}

void qcdfr_fill_slot(qcdfr_error_counters *self, uint32_t slot, uint32_t position) {
    const edge_list edges = list_edges(self, slot, position);
    self->syndrome_weight += toggle_checks(self, &edges, 1, self->counters);
    for (uint32_t i = 0; i < edges.count; i++)
        join_check(self, self->checks[i], error_of_edge(&edges, i), 1);
    if (slot >= self->first_error) {
        self->positions[edges.error] = position;
        append(self->errors + edges.block, self->places, edges.error, edges.index);
        return;
    }
    self->entry_positions[slot] = position;
    if (!edges.errors) return;
    append(self->entries + edges.block, self->entry_places, slot, position);
    const position_list *watched = count_watched_edges(self, &edges, 1, self->counters);
    for (uint32_t i = 0; i < watched->count; i++)
        join_check(self, self->checks[i], watched->numbers[i], 0);
}

void qcdfr_empty_slot(qcdfr_error_counters *self, uint32_t slot) {
    const bool is_error = slot >= self->first_error;
    const uint32_t position =
        is_error ? self->positions[slot - self->first_error] : self->entry_positions[slot];
    if (slot < self->code.n0 * self->code.d) {
        const edge_list entry = {.block = slot / self->code.d, .index = position};
        const position_list *watched = count_watched_edges(self, &entry, -1, self->counters);
        for (uint32_t i = 0; i < watched->count; i++)
            leave_check(self, self->checks[i], watched->numbers[i], 0);
        take_out(self->entries + entry.block, self->entry_places, slot);
    }
    const edge_list edges = list_edges(self, slot, position);
    for (uint32_t i = 0; i < edges.count; i++)
        leave_check(self, self->checks[i], error_of_edge(&edges, i), 1);
    self->syndrome_weight += toggle_checks(self, &edges, -1, self->counters);
    if (is_error) take_out(self->errors + edges.block, self->places, edges.error);
}

/* ---- Watching ---- */

static void stop_watching(qcdfr_error_counters *self, uint16_t member) {
    const uint32_t position = self->positions[member];
    const edge_list edges = list_edges(self, self->first_error, position);
    for (uint32_t i = 0; i < edges.count; i++) leave_check(self, self->checks[i], member, 0);
    take_out(self->watched + edges.block, self->places, member);
    self->positions[member] = UNUSED;
    self->counters[member] = 0;
    self->watcher_at[position] = 0;
}

static void start_watching(qcdfr_error_counters *self, uint16_t member, uint32_t position) {
    const edge_list edges = list_edges(self, self->first_error, position);
    uint32_t counter = 0;
    for (uint32_t i = 0; i < edges.count; i++) {
        counter += self->rows[self->checks[i]].state & 1;
        join_check(self, self->checks[i], member, 0);
    }
    append(self->watched + edges.block, self->places, member, edges.index);
    self->positions[member] = position;
    self->counters[member] = (int16_t)counter;
    self->watcher_at[position] = member;
}

void qcdfr_watch(qcdfr_error_counters *self, const uint32_t *positions, uint32_t count) {
    const uint32_t first = self->first_watched;
    if (count == 1) qcdfr_watch(self, NULL, 0);
    bool stays[QCDFR_MOST_WATCHED] = {0};
    for (uint32_t i = 0; i < count; i++)
        if (self->watcher_at[positions[i]]) stays[self->watcher_at[positions[i]] - first] = true;
    uint32_t end = first;
    for (uint32_t member = first; member < self->member_count; member++)
        if (stays[member - first])
            end = member + 1;
        else if (self->positions[member] != UNUSED)
            stop_watching(self, (uint16_t)member);
    uint32_t next = first;
    for (uint32_t i = 0; i < count; i++) {
        if (self->watcher_at[positions[i]]) continue;
        while (stays[next - first]) next++;
        start_watching(self, (uint16_t)next++, positions[i]);
    }
    self->member_count = next > end ? next : end;
}

/* ---- Readings ---- */

static qcdfr_counter_reading reading_of(const qcdfr_error_counters *self, const int16_t *counters,
                                        int32_t syndrome_change) {
    return (qcdfr_counter_reading){.syndrome_weight = self->syndrome_weight + syndrome_change,
                                   .of_errors = counters,
                                   .of_watched = counters + self->first_watched,
                                   .watched_count = self->member_count - self->first_watched};
}

qcdfr_counter_reading qcdfr_read_counters(const qcdfr_error_counters *self) {
    return reading_of(self, self->counters, 0);
}

qcdfr_counter_reading qcdfr_read_counters_with(qcdfr_error_counters *self, uint32_t slot,
                                               uint32_t position) {
    const edge_list edges = list_edges(self, slot, position);
    memcpy(self->trial_counters, self->counters, self->member_count * sizeof(int16_t));
    const int32_t change = toggle_checks(self, &edges, 1, self->trial_counters);
    if (edges.errors) count_watched_edges(self, &edges, 1, self->trial_counters);
    return reading_of(self, self->trial_counters, change);
}
