/* Workers and their rechecks, on the first task of job.json. */
#include <stdlib.h>

#include "modes/count.h"
#include "schedule/workers.h"
#include "trial/recheck.h"
#include "unit.h"

static jmp_buf after_failure;
static int exit_status;

static void catch_exit(int status) {
    exit_status = status;
    longjmp(after_failure, 1);
}

static int read_job(void **state) {
    json_t *root = json_load_file(TOY_JOB, 0, NULL);
    char *text = json_dumps(root, 0);
    *state = parse_job(text, TOY_JOB);
    free(text);
    json_decref(root);
    return 0;
}

static int release_job(void **state) {
    free_job(*state);
    return 0;
}

static void queue_trial(rechecker *rechecker, const job *job, uint64_t trial) {
    simulator fast = {0};
    prepare_simulator(&fast, job->tasks, rechecker->backend);
    start_decoding(&fast, trial, NULL);
    qcdfr_decoder_finish(fast.decoder);
    queue_for_recheck(rechecker, &fast, trial, NULL);
    clear_simulator(&fast);
}

static int status_after_recheck(rechecker *rechecker) {
    exit_status = EXIT_DONE;
    end_process = catch_exit;
    if (!setjmp(after_failure)) recheck(rechecker, 1e6);
    end_process = _Exit;
    clear_simulator(&rechecker->reference);
    return exit_status;
}

static void rechecks_are_paid_for_by_work(void **state) {
    rechecker rechecker = new_rechecker(qcdfr_fastest_backend(), false);
    for (uint64_t trial = 0; trial < 100; trial++) queue_trial(&rechecker, *state, trial);
    assert_int_equal(recheck(&rechecker, 0), 0);
    assert_int_equal(recheck(&rechecker, 1e6), RECHECK_QUEUE);
    clear_simulator(&rechecker.reference);
}

static void any_mismatch_ends_the_run(void **state) {
    for (int fault = 0; fault <= 4; fault++) {
        rechecker rechecker = new_rechecker(qcdfr_fastest_backend(), false);
        queue_trial(&rechecker, *state, 5);
        fast_outcome *claim = rechecker.waiting;
        claim->status.iterations += fault == 1;
        claim->status.syndrome_weight += fault == 2;
        claim->status.residual_weight += fault == 3;
        claim->residual_digest += fault == 4;
        assert_int_equal(status_after_recheck(&rechecker), fault ? EXIT_BROKEN : EXIT_DONE);
    }
}

static void a_kept_failure_that_decodes_ends_the_run(void **state) {
    json_t *instance = json_loads("{\"trial\": 0, \"error\": [1, 40, 77, 150, 222, 301, 350, 409], "
                                  "\"key\": [0, 1, 4, 13, 28, 33, 47, 54, 64, 70, 72, "
                                  "0, 2, 6, 24, 29, 40, 43, 55, 68, 75, 176]}",
                                  0, NULL);
    static rechecker rechecker;
    exit_status = EXIT_DONE;
    end_process = catch_exit;
    if (!setjmp(after_failure)) confirm_failure(&rechecker, ((job *)*state)->tasks, instance);
    end_process = _Exit;
    assert_int_equal(exit_status, EXIT_BROKEN);
    clear_simulator(&rechecker.reference);
    json_decref(instance);
}

static result *last_result;

static chunk exchange_once(result *finished) {
    last_result = finished;
    return finished ? (chunk){0} : (chunk){.units = {70, 773}, .note = 400};
}

static const chunk_counts *count_one_chunk(const job *job) {
    const options options = {.backend = qcdfr_fastest_backend(), .threads = 1, .deadline = 1e300};
    start_workers(&COUNT_MODE, job, &options, exchange_once);
    while (!wait_for_workers(1)) {}
    return (const chunk_counts *)last_result->output;
}

static void a_chunk_counts_what_single_trials_give(void **state) {
    const job *job = *state;
    const chunk_counts *counts = count_one_chunk(job);
    uint64_t failures = 0, listed = 0, iterations = 0;
    simulator plain = {0};
    prepare_simulator(&plain, job->tasks, QCDFR_REFERENCE);
    for (uint64_t trial = 70; trial < 773; trial++) {
        start_decoding(&plain, trial, NULL);
        qcdfr_decoder_finish(plain.decoder);
        const bool failed = plain.status->residual_weight > 0;
        failures += failed;
        iterations += failed ? 0 : plain.status->iterations;
        if (failed && trial < 400) assert_int_equal(failing_trials(counts)[listed++], trial);
    }
    assert_true(0 < listed && listed < failures);
    assert_int_equal(counts->failures, failures);
    assert_int_equal(counts->listed_failures, listed);
    for (size_t i = 0; i < counts->outcome_count; i++)
        iterations -= counts->outcomes[i].iterations * counts->outcomes[i].successes;
    assert_int_equal(iterations, 0);
    clear_simulator(&plain);
    free(last_result);
}

static void a_halted_chunk_claims_no_trial(void **state) {
    halting = true;
    const chunk_counts *counts = count_one_chunk(*state);
    halting = false;
    assert_int_equal(last_result->chunk.units.end, 70);
    assert_int_equal(counts->failures + counts->outcome_count, 0);
    free(last_result);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rechecks_are_paid_for_by_work),
        cmocka_unit_test(any_mismatch_ends_the_run),
        cmocka_unit_test(a_kept_failure_that_decodes_ends_the_run),
        cmocka_unit_test(a_chunk_counts_what_single_trials_give),
        cmocka_unit_test(a_halted_chunk_claims_no_trial),
    };
    return cmocka_run_group_tests(tests, read_job, release_job);
}
