/* The samplers are unbiased, on codes small enough to enumerate and with their pilots' own plans.
 */
#include "rare/annealing/bands.h"
#include "rare_cases.h"

enum { MOST_TILTS = 16 };

/* An even r has the regions of every tilt. */
static task every_key(void) { return task_of((qcdfr_code){2, 16, 3, 2, 0}, UNIFORM, UNIFORM); }

static task one_key(void) {
    static const int32_t key[] = {0, 3, 11, 26, 40, 59, 72, 0, 5, 17, 24, 46, 64, 80};
    static const qcdfr_setting setting = {"h", key, sizeof key / sizeof *key};
    return task_of((qcdfr_code){2, 89, 7, 3, 0}, (qcdfr_spec){"fixed", &setting, 1, NULL}, UNIFORM);
}

/* ---- The linker sends these three through here ---- */

static bool favours_low_positions, counts_every_copy;

/* NOLINTBEGIN(bugprone-reserved-identifier) */
__typeof__(open_partition) __real_open_partition, __wrap_open_partition;
__typeof__(any_error_position) __real_any_error_position, __wrap_any_error_position;
__typeof__(share_of_copy) __real_share_of_copy, __wrap_share_of_copy;

/* No sign is rare in a code whose keys can be enumerated, so its regions get the largest as limits.
 */
partition __wrap_open_partition(instance_space *space) {
    partition partition = __real_open_partition(space);
    for (placed_tilt *each = partition.at; each < partition.at + partition.count; each++) {
        if (space->keys.is_fixed || !each->tilt.kind->region) continue;
        each->role = LEADS_TO_REGION;
        each->tilt.limit = each->tilt.kind->is_region_slow ? 2.6 : each->tilt.largest_sign;
        /* Otherwise other signs would be rarer here, and leave this region empty. */
        if (each->tilt.kind->needs_large_code) each->tilt.mean_sign = 1e-3;
    }
    return partition;
}

uint32_t __wrap_any_error_position(const error_family *family, generator *random,
                                   const uint32_t *key, const pinned_word *word,
                                   const uint32_t *error, uint32_t number) {
    const uint32_t position = __real_any_error_position(family, random, key, word, error, number);
    return favours_low_positions ? random_below(random, position + 1) : position;
}

double __wrap_share_of_copy(const tilt *tilt, double sign, const particle *p) {
    return counts_every_copy ? 1 : __real_share_of_copy(tilt, sign, p);
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* ---- Exact failure rates ---- */

typedef struct {
    double instances, dfr, parts[MOST_TILTS];
} exact_rates;

/* Steps through the increasing sequences of numbers below `bound`. */
static bool next_support(uint32_t *support, uint32_t size, uint32_t bound) {
    for (uint32_t i = size; i--;) {
        if (++support[i] + size - i > bound) continue;
        for (; i + 1 < size; i++) support[i + 1] = support[i] + 1;
        return true;
    }
    for (uint32_t i = 0; i < size; i++) support[i] = i + 1;
    return false;
}

static bool is_in_region(const partition *partition, const placed_tilt *placed, const particle *p) {
    copy_search search = {0};
    if (placed->role == LEADS_TO_REGION) placed->tilt.kind->find_copies(&placed->tilt, p, &search);
    return (search.ties || placed->role == LEADS_TO_BULK) &&
           !is_claimed_elsewhere(partition, placed, search.largest, p, false) &&
           !is_claimed_elsewhere(partition, placed, search.largest, p, true);
}

/* Shifting the error changes nothing, so its first position may be the first of a block. */
static void decode_every_error(instance_space *space, const partition *partition, particle *p,
                               exact_rates *exact) {
    const uint32_t r = space->code.r, rest = space->code.t - 1;
    if (rest > 2) abort();
    uint32_t others[] = {1, 2}, *error = p->positions + space->first_error;
    for (error[0] = 0; error[0] < 2 * r; error[0] += r) do {
            for (uint32_t i = 0; i < rest; i++) error[1 + i] = (error[0] + others[i]) % (2 * r);
            exact->instances++;
            start_particle(space, p);
            if (!finish_particle(space)) continue;
            exact->dfr++;
            for (size_t i = 0; i < partition->count; i++)
                exact->parts[i] += is_in_region(partition, partition->at + i, p);
        } while (next_support(others, rest, 2 * r));
}

/* Nor does shifting a block of the key, so each block may hold position 0. */
static exact_rates enumerate(const task *task) {
    instance_space space;
    open_space(&space, task, qcdfr_fastest_backend());
    partition partition = open_partition(&space);
    particle *p = zeroed(1, space.particle_bytes);
    draw_particle(&space, &(generator){0}, p);
    exact_rates exact = {0};
    uint32_t *key = p->positions;
    if (!space.keys.is_fixed) memcpy(key, (uint32_t[]){0, 1, 2, 0, 1, 2}, 6 * sizeof *key);
    do decode_every_error(&space, &partition, p, &exact);
    while (!space.keys.is_fixed &&
           (next_support(key + 1, 2, space.code.r) || next_support(key + 4, 2, space.code.r)));
    exact.dfr /= exact.instances;
    for (size_t i = 0; i < partition.count; i++) exact.parts[i] /= exact.instances;
    free(p);
    close_partition(&partition);
    close_space(&space);
    return exact;
}

/* ---- Replicas ---- */

static json_t *run_replica(const replica_spec *spec, json_t *saved) {
    replica *replica = new_replica(spec, saved);
    while (!advance_replica(replica)) continue;
    json_t *result = result_of_replica(replica);
    free_replica(replica);
    return result;
}

static replica_spec pilot_of(const task *task, const char *method) {
    return (replica_spec){.task = task, .backend = qcdfr_fastest_backend(), .method = method};
}

typedef struct {
    double mean, error;
} measured;

/* 0 if the pilot finds no failure. */
static measured mean_of_replicas(const task *task, const char *method, uint64_t count) {
    replica_spec spec = pilot_of(task, method);
    json_t *pilot = run_replica(&spec, NULL);
    spec.plan = json_object_get(pilot, "plan");
    sample rates = {0};
    for (; spec.plan && spec.index < count; spec.index++) {
        json_t *result = run_replica(&spec, NULL);
        double dfr[FAILURE_CLASSES];
        unpack(result, "{s{sF sF sF}}", "dfr", "near_codeword", dfr, "diverged", dfr + 1, "other",
               dfr + 2);
        observe(&rates, total_of(dfr));
        json_decref(result);
    }
    json_decref(pilot);
    return rates.count ? (measured){mean_of(rates), standard_error_of(rates)} : (measured){0};
}

/* In standard errors. */
static double deviation(const char *name, measured found, double truth) {
    print_message("%s: %.6f +- %.6f, for %.6f\n", name, found.mean, found.error, truth);
    return found.mean == truth ? 0 : fabs(found.mean - truth) / found.error;
}

typedef struct {
    double of_sum, of_worst_part, relative_error;
    uint32_t failing_parts;
} deviations;

static deviations anneal_every_tilt(const task *task, const exact_rates *exact, uint64_t replicas) {
    deviations found = {0};
    measured sum = {0};
    for (size_t i = 0; TILTS[i]; i++) {
        const measured part = mean_of_replicas(task, TILTS[i]->name, replicas);
        found.of_worst_part =
            fmax(found.of_worst_part, deviation(TILTS[i]->name, part, exact->parts[i]));
        found.failing_parts += part.mean > 0;
        /* A noisy estimator would agree with anything. */
        assert_true(part.error <= 0.08 * part.mean);
        sum = (measured){sum.mean + part.mean, hypot(sum.error, part.error)};
    }
    found.relative_error = sum.error / sum.mean;
    found.of_sum = deviation("sum", sum, exact->dfr);
    return found;
}

static void assert_unbiased(deviations found) {
    assert_true(found.of_sum < 3 && found.of_worst_part < 3.5);
}

static void each_tilt_is_unbiased_only_with_fair_moves_and_copies(void **state) {
    const task task = every_key();
    const exact_rates exact = enumerate(&task);
    const deviations fair = anneal_every_tilt(&task, &exact, 100);
    assert_unbiased(fair);
    assert_true(fair.relative_error < 0.03);
    assert_null(TILTS[fair.failing_parts]);

    counts_every_copy = true;
    const deviations counted_twice = anneal_every_tilt(&task, &exact, 100);
    counts_every_copy = false;
    assert_true(counted_twice.of_sum > 5);

    favours_low_positions = true;
    const deviations asymmetric = anneal_every_tilt(&task, &exact, 160);
    favours_low_positions = false;
    assert_true(asymmetric.of_worst_part > 5);
}

/* Its failures are rare enough for a way down, and its key leaves the copies unlike each other. */
static void the_samplers_are_unbiased_for_a_fixed_key(void **state) {
    const task task = one_key();
    const exact_rates exact = enumerate(&task);
    assert_unbiased(anneal_every_tilt(&task, &exact, 150));

    const measured subset = mean_of_replicas(&task, "subset", 120);
    assert_true(subset.error < 0.1 * exact.dfr && deviation("subset", subset, exact.dfr) < 3);
    favours_low_positions = true;
    const measured asymmetric = mean_of_replicas(&task, "subset", 60);
    favours_low_positions = false;
    assert_true(deviation("asymmetric", asymmetric, exact.dfr) > 5);
}

/* Saves it after every few chains, goes through text as a file does, and resumes on another back
 * end. */
static json_t *run_in_pieces(replica_spec spec) {
    json_t *saved = NULL;
    for (int number = 0;; number++) {
        spec.backend = number % 8 == 1 ? QCDFR_REFERENCE : QCDFR_PORTABLE;
        replica *piece = new_replica(&spec, saved);
        json_decref(saved);
        bool is_finished = false;
        for (int chain = 0; chain < CHAINS + 3 && !is_finished; chain++)
            is_finished = advance_replica(piece);
        json_t *state = is_finished ? result_of_replica(piece) : save_replica(piece);
        free_replica(piece);
        if (is_finished) return state;
        char *text = json_dumps(state, 0);
        saved = json_loads(text, 0, NULL);
        free(text);
        json_decref(state);
    }
}

static void assert_checkpoints_change_nothing(const task *task, const char *method) {
    replica_spec spec = pilot_of(task, method);
    json_t *pilot = run_replica(&spec, NULL), *resumed_pilot = run_in_pieces(spec);
    assert_true(json_equal(pilot, resumed_pilot));
    spec.plan = json_object_get(pilot, "plan");
    assert_non_null(spec.plan);
    json_t *whole = run_replica(&spec, NULL), *resumed = run_in_pieces(spec);
    assert_true(json_equal(whole, resumed));
    json_t *all[] = {pilot, resumed_pilot, whole, resumed};
    for (size_t i = 0; i < 4; i++) json_decref(all[i]);
}

static void checkpoints_and_back_ends_change_nothing(void **state) {
    const task fixed = one_key(), small = every_key();
    /* Its pilot fits the weights, and looks at several bands. */
    const task large = task_of((qcdfr_code){2, 331, 7, 7, 80}, UNIFORM, UNIFORM);
    assert_checkpoints_change_nothing(&fixed, "subset");
    assert_checkpoints_change_nothing(&small, "gathered");
    assert_checkpoints_change_nothing(&small, "decoy");
    assert_checkpoints_change_nothing(&large, "low-contrast");
}

/* The figures are those of a pilot at BIKE's size. Long chains found bands 0 and 1 about equal. */
static void a_band_with_a_long_way_down_gets_the_benefit_of_the_doubt(void **state) {
    json_t *plan = json_null();
    band_list bands = {.count = 3};
    bands.at[0] = (band){0, -145.9 * M_LN2, .way_down = 5.8, .plan = plan};
    bands.at[1] = (band){1, -154.6 * M_LN2, .way_down = 7.4, .plan = plan};
    bands.at[2] = (band){-1, -180.6 * M_LN2, .way_down = 6.0, .plan = plan};
    assert_true(band_matters(&bands, bands.at + 1));
    assert_false(band_matters(&bands, bands.at + 2));
    bands.at[1].way_down = 3;
    assert_false(band_matters(&bands, bands.at + 1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_tilt_is_unbiased_only_with_fair_moves_and_copies),
        cmocka_unit_test(the_samplers_are_unbiased_for_a_fixed_key),
        cmocka_unit_test(a_band_with_a_long_way_down_gets_the_benefit_of_the_doubt),
        cmocka_unit_test(checkpoints_and_back_ends_change_nothing)};
#ifdef __SANITIZE_ADDRESS__
    /* Thousands of replicas would take minutes, and touch no memory that a few do not. */
    cmocka_set_test_filter("checkpoints*");
#endif
    return cmocka_run_group_tests(tests, NULL, NULL);
}
