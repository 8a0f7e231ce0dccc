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
    for (size_t i = 0; i < REMEMBERED; i++)
        self->remembered[i].counters = qcdfr_scratch(arena, members * sizeof(int16_t));
    self->watcher_at = qcdfr_scratch(arena, code->n0 * r * sizeof(uint16_t));
    self->checks = qcdfr_scratch(arena, (members + code->d) * sizeof(uint32_t));
    self->changing = qcdfr_scratch(arena, edges * sizeof(uint16_t) + sizeof(check_row));
    self->copied_rows = qcdfr_scratch(arena, (members + code->d) * sizeof(check_row));
    self->summed_slopes = qcdfr_scratch(arena, twice * sizeof(uint16_t));
    self->gains = qcdfr_scratch(arena, twice);
    self->scores = qcdfr_scratch(arena, code->n0 * r + SCORING_OVERRUN);
    self->own_gains = qcdfr_scratch(arena, members);
    self->own_offsets = qcdfr_scratch(arena, members * sizeof(uint32_t));
    return self;
}

/* ---- Rows ---- */

typedef uint16_t row_vector __attribute__((vector_size(sizeof(check_row)), may_alias));

static NOINLINE void list_spilled(const qcdfr_error_counters *self, uint32_t check, uint16_t mark,
                                  uint16_t *end) {
    for (uint32_t link = self->first_spilled[check]; link; link = self->spilled[link].next)
        *end++ = self->spilled[link].member | mark;
}

static NOINLINE void spill(qcdfr_error_counters *self, uint32_t check, uint16_t member) {
    const uint32_t link = self->free_link ? self->free_link : self->unused_link++;
    self->free_link = self->spilled[link].next;
    self->spilled[link] = (spilled_member){self->first_spilled[check], member};
    self->first_spilled[check] = link;
}

/* Takes the last member of a check off its list, and puts it in the place of `member` there. */
static NOINLINE uint16_t unspill(qcdfr_error_counters *self, uint32_t check, uint16_t member) {
    const uint32_t link = self->first_spilled[check];
    const uint16_t last = self->spilled[link].member;
    self->first_spilled[check] = self->spilled[link].next;
    self->spilled[link].next = self->free_link;
    self->free_link = link;
    for (uint32_t at = self->first_spilled[check]; at; at = self->spilled[at].next)
        if (self->spilled[at].member == member) self->spilled[at].member = last;
    return last;
}

/* Edges to the first `count` of `checks`, which are distinct. */
typedef struct {
    uint32_t count;
    const uint16_t *members; /* of each edge; NULL if all are of `member` */
    uint16_t member;
    uint32_t block, index;
} edge_list;

static uint16_t member_of_edge(const edge_list *edges, size_t i) {
    return edges->members ? edges->members[i] : edges->member;
}

/* `toggles` is 1 for the edges of errors, and 0 for those of watched positions. */
static inline void join_checks(qcdfr_error_counters *self, const edge_list *edges,
                               uint16_t toggles) {
    check_row *rows = self->rows;
    const uint32_t *checks = self->checks;
    uint8_t *even_masks = self->even_masks;
    uint16_t *states = self->changing;
    const size_t count = edges->count;
    /* All loads go first: some hosts let no load pass a store whose address is not yet known. */
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        states[i] = rows[checks[i]].state;
        KEEP_SCALAR(i);
    }
    for (size_t i = 0; i < count; i++) {
        const size_t check = checks[i], state = states[i];
        rows[check].state = (uint16_t)((state + 2) ^ toggles);
        if (toggles) even_masks[check] = (uint8_t)-(state & 1);
        if (__builtin_expect(state / 2 < ROW_MEMBERS, 1))
            rows[check].members[state / 2] = member_of_edge(edges, i);
        else
            spill(self, (uint32_t)check, member_of_edge(edges, i));
    }
}

/* The last member of each check takes the place of the one that leaves. */
static inline void leave_checks(qcdfr_error_counters *self, const edge_list *edges,
                                uint16_t toggles) {
    check_row *rows = self->rows;
    const uint32_t *checks = self->checks;
    uint8_t *even_masks = self->even_masks;
    for (size_t i = 0, count = edges->count; i < count; i++) {
        const uint32_t check = checks[i];
        check_row *row = rows + check;
        const uint16_t state = (row->state - 2) ^ toggles, member = member_of_edge(edges, i);
        const uint16_t last = __builtin_expect(state / 2 < ROW_MEMBERS, 1)
                                  ? row->members[state / 2]
                                  : unspill(self, check, member);
        const row_vector before = *(row_vector *)row;
        row_vector after = before ^ ((row_vector)(before == member) & (uint16_t)(member ^ last));
        after[ROW_MEMBERS] = state;
        *(row_vector *)row = after;
        if (toggles) even_masks[check] = (uint8_t)((state & 1) - 1);
    }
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

/* The edges that toggle checks when a slot takes a position. */
static inline edge_list list_edges(qcdfr_error_counters *self, uint32_t slot, uint32_t position) {
    const uint32_t r = self->code.r, d = self->code.d;
    edge_list edges = {.count = 1, .member = (uint16_t)self->code.t, .index = position};
    const position_list *partners = NULL;
    if (slot >= self->first_error) {
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): r is never 0 */
        edges.block = position / r;
        edges.index = position % r;
        edges.member = (uint16_t)(slot - self->first_error);
        partners = self->entries + edges.block;
    } else if (slot < self->code.n0 * d) {
        edges.block = slot / d;
        partners = self->errors + edges.block;
        edges.members = partners->numbers;
    } else {
        self->checks[0] = position;
        return edges;
    }
    edges.count = partners->count;
    list_checks(partners, edges.index, r, self->checks);
    return edges;
}

/* Changes the counters as the edges do by toggling their checks, which must not list them. `sign`
 * is 1 if the edges come, and -1 if they go. Returns the change in the syndrome's weight. */
static int32_t toggle_checks(qcdfr_error_counters *self, const edge_list *edges, int16_t sign,
                             int16_t *counters) {
    enum { FALLS = 1 << 15 }; /* marks the members of a check that turns satisfied */
    const check_row *rows = self->rows;
    const uint32_t *checks = self->checks;
    const size_t edge_count = edges->count;
    row_vector *copies = (row_vector *)self->copied_rows;
    /* All loads go first, as in join_checks. */
#pragma GCC unroll 4
    for (size_t i = 0; i < edge_count; i++) copies[i] = *(const row_vector *)(rows + checks[i]);
    uint16_t *end = self->changing;
    int32_t odd_checks = 0;
    /* Whole rows are appended to the list, so that no branch depends on their lengths. */
    for (size_t i = 0; i < edge_count; i++) {
        static const row_vector marks[2] = {{0}, {FALLS, FALLS, FALLS, FALLS, FALLS, FALLS, FALLS}};
        const size_t state = self->copied_rows[i].state, is_odd = state & 1;
        const row_vector marked = copies[i] | marks[is_odd];
        memcpy(end, &marked, sizeof marked);
        if (__builtin_expect(state / 2 > ROW_MEMBERS, 0))
            list_spilled(self, checks[i], is_odd ? FALLS : 0, end + ROW_MEMBERS);
        end += state / 2;
        odd_checks += (int32_t)is_odd;
    }
    const int16_t changes[2] = {sign, (int16_t)-sign};
    for (const uint16_t *member = self->changing; member < end; member++) {
        int16_t *counter = counters + *member % FALLS;
        *counter = (int16_t)(*counter + changes[*member / FALLS]);
    }
    const int32_t even_checks = (int32_t)edges->count - odd_checks;
    if (!edges->members)
        counters[edges->member] = (int16_t)(counters[edges->member] + sign * even_checks);
    for (uint32_t i = 0; edges->members && i < edges->count; i++)
        counters[edges->members[i]] =
            (int16_t)(counters[edges->members[i]] + (sign & (int8_t)self->even_masks[checks[i]]));
    return sign * (even_checks - odd_checks);
}

/* An entry of the key gives each watched position of its block one check, which it leaves in
 * `checks`. Returns those edges. */
static edge_list count_watched_edges(qcdfr_error_counters *self, const edge_list *edges,
                                     int16_t sign, int16_t *counters) {
    const position_list *watched = self->watched + edges->block;
    list_checks(watched, edges->index, self->code.r, self->checks);
    for (uint32_t i = 0; i < watched->count; i++) {
        int16_t *counter = counters + watched->numbers[i];
        *counter = (int16_t)(*counter + (sign & ~(int8_t)self->even_masks[self->checks[i]]));
    }
    return (edge_list){.count = watched->count, .members = watched->numbers};
}

static void forget_readings(qcdfr_error_counters *self) {
    for (size_t i = 0; i < REMEMBERED; i++) self->remembered[i].is_valid = false;
}

/* Starts from the reading as it is now. */
static remembered_reading *remember(qcdfr_error_counters *self, size_t which, uint32_t slot,
                                    uint32_t position) {
    remembered_reading *reading = self->remembered + which;
    *reading = (remembered_reading){.is_valid = true,
                                    .slot = slot,
                                    .position = position,
                                    .syndrome_weight = self->syndrome_weight,
                                    .counters = reading->counters};
    memcpy(reading->counters, self->counters, self->member_count * sizeof(int16_t));
    return reading;
}

/* Takes over the reading for that slot and position, if there is one. */
static bool recall(qcdfr_error_counters *self, uint32_t slot, uint32_t position) {
    const remembered_reading *found = NULL;
    for (const remembered_reading *each = self->remembered; each < self->remembered + REMEMBERED;
         each++)
        if (each->is_valid && each->slot == slot && each->position == position) found = each;
    forget_readings(self);
    if (!found) return false;
    memcpy(self->counters, found->counters, self->member_count * sizeof(int16_t));
    self->syndrome_weight = found->syndrome_weight;
    return true;
}

void qcdfr_fill_slot(qcdfr_error_counters *self, uint32_t slot, uint32_t position) {
    const edge_list edges = list_edges(self, slot, position);
    const bool is_known = recall(self, slot, position);
    if (!is_known) self->syndrome_weight += toggle_checks(self, &edges, 1, self->counters);
    join_checks(self, &edges, 1);
    if (slot >= self->first_error) {
        self->positions[edges.member] = position;
        append(self->errors + edges.block, self->places, edges.member, edges.index);
        return;
    }
    self->entry_positions[slot] = position;
    if (!edges.members) return;
    append(self->entries + edges.block, self->entry_places, slot, position);
    const edge_list watched = count_watched_edges(self, &edges, is_known ? 0 : 1, self->counters);
    join_checks(self, &watched, 0);
}

void qcdfr_empty_slot(qcdfr_error_counters *self, uint32_t slot) {
    const bool is_error = slot >= self->first_error;
    const uint32_t position =
        is_error ? self->positions[slot - self->first_error] : self->entry_positions[slot];
    forget_readings(self);
    remember(self, BEFORE_EMPTYING, slot, position);
    if (slot < self->code.n0 * self->code.d) {
        const edge_list entry = {.block = slot / self->code.d, .index = position};
        const edge_list watched = count_watched_edges(self, &entry, -1, self->counters);
        leave_checks(self, &watched, 0);
        take_out(self->entries + entry.block, self->entry_places, slot);
    }
    const edge_list edges = list_edges(self, slot, position);
    leave_checks(self, &edges, 1);
    self->syndrome_weight += toggle_checks(self, &edges, -1, self->counters);
    if (is_error) take_out(self->errors + edges.block, self->places, edges.member);
}

/* Among the first `count` of `checks`. */
static uint32_t count_unsatisfied(const qcdfr_error_counters *self, uint32_t count) {
    int32_t counter = (int32_t)count;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) counter += (int8_t)self->even_masks[self->checks[i]];
    return (uint32_t)counter;
}

static void empty_all_slots(qcdfr_error_counters *self) {
    const size_t r = self->code.r;
    forget_readings(self);
    memset(self->rows, 0, r * sizeof *self->rows);
    memset(self->even_masks, -1, r);
    if (self->unused_link > 1) {
        memset(self->first_spilled, 0, r * sizeof *self->first_spilled);
        memset(self->spilled, 0, self->unused_link * sizeof *self->spilled);
    }
    self->free_link = 0;
    self->unused_link = 1;
    memset(self->counters, 0, self->member_count * sizeof *self->counters);
    for (size_t block = 0; block < self->code.n0; block++)
        self->entries[block].count = self->errors[block].count = 0;
}

void qcdfr_load_errors(qcdfr_error_counters *self, const uint32_t *key, const uint32_t *errors,
                       uint32_t count) {
    const uint32_t d = self->code.d;
    empty_all_slots(self);
    for (uint32_t block = 0, slot = 0; block < self->code.n0; block++)
        for (; slot < (block + 1) * d; slot++) {
            self->entry_positions[slot] = key[slot];
            append(self->entries + block, self->entry_places, slot, key[slot]);
        }
    for (uint32_t error = 0; error < count; error++) {
        const edge_list edges = list_edges(self, self->first_error + error, errors[error]);
        join_checks(self, &edges, 1);
        self->positions[error] = errors[error];
        append(self->errors + edges.block, self->places, error, edges.index);
    }
    for (uint32_t error = 0; error < count; error++) {
        list_edges(self, self->first_error, errors[error]);
        self->counters[error] = (int16_t)count_unsatisfied(self, d);
    }
    uint32_t weight = 0;
    for (size_t check = 0, r = self->code.r; check < r; check++)
        weight += ~self->even_masks[check] & 1;
    self->syndrome_weight = weight;
}

/* ---- Watching ---- */

static void stop_watching(qcdfr_error_counters *self, uint16_t member) {
    const uint32_t position = self->positions[member];
    const edge_list edges = list_edges(self, self->first_error + member, position);
    leave_checks(self, &edges, 0);
    take_out(self->watched + edges.block, self->places, member);
    self->positions[member] = UNUSED;
    self->counters[member] = 0;
    self->watcher_at[position] = 0;
}

static void start_watching(qcdfr_error_counters *self, uint16_t member, uint32_t position) {
    const edge_list edges = list_edges(self, self->first_error + member, position);
    const uint32_t counter = count_unsatisfied(self, edges.count);
    join_checks(self, &edges, 0);
    append(self->watched + edges.block, self->places, member, edges.index);
    self->positions[member] = position;
    self->counters[member] = (int16_t)counter;
    self->watcher_at[position] = member;
}

void qcdfr_watch(qcdfr_error_counters *self, const uint32_t *positions, uint32_t count) {
    const uint32_t first = self->first_watched;
    forget_readings(self);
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
    remembered_reading *tried = remember(self, LAST_TRIED, slot, position);
    const int32_t change = toggle_checks(self, &edges, 1, tried->counters);
    tried->syndrome_weight += change;
    if (edges.members) {
        /* The reading of a watched position that holds an error is then not exact. */
        tried->is_valid = !count_watched_edges(self, &edges, 1, tried->counters).count;
    }
    return reading_of(self, tried->counters, change);
}
