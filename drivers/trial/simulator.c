#include "trial/simulator.h"

#include <inttypes.h>
#include <stdlib.h>

#include "decoding.h"
#include "isa.h"
#include "trial/scheme.h"

void clear_simulator(simulator *simulator) {
    qcdfr_sampler_free(simulator->sampler);
    free_scheme(simulator->scheme);
    qcdfr_decoder_free(simulator->decoder);
    free(simulator->residual);
    free(simulator->given);
    *simulator = (__typeof__(*simulator)){0};
}

void prepare_simulator(simulator *simulator, const task *task, qcdfr_backend backend) {
    if (simulator->task == task) return;
    clear_simulator(simulator);
    const qcdfr_code *code = &task->population.code;
    qcdfr_error error;
    simulator->task = task;
    const bool is_constant_time = backend == CONSTANT_TIME_CHOICE;
    if (is_constant_time) backend = qcdfr_ct_fastest_backend();
    if (uses_scheme(task))
        simulator->scheme = new_scheme(task, backend, &error);
    else
        simulator->sampler = qcdfr_sampler_new(&task->population, backend, &error);
    if (simulator->sampler || simulator->scheme)
        simulator->decoder = (is_constant_time ? qcdfr_ct_as_decoder : qcdfr_decoder_new)(
            code, &task->decoder, backend, &error);
    if (!simulator->decoder)
        fail(EXIT_BROKEN, "task %s: %s: %s", task->id, error.subject, error.problem);
    simulator->status = qcdfr_decoder_status(simulator->decoder);
    simulator->residual = resized(NULL, (size_t)code->n0 * code->r, sizeof *simulator->residual);
    simulator->given =
        resized(NULL, (size_t)code->n0 * code->d + code->t + code->noise, sizeof(uint32_t));
}

const qcdfr_instance *draw_instance(const simulator *simulator, uint64_t trial) {
    const qcdfr_instance *instance = simulator->scheme ? encrypt_trial(simulator->scheme, trial)
                                                       : qcdfr_sample(simulator->sampler, trial);
    if (!instance)
        fail(EXIT_BAD_INPUT,
             "task %s, trial %" PRIu64 ": almost nothing meets the condition of the instance "
             "family, so sampling gave up; loosen it",
             simulator->task->id, trial);
    return instance;
}

static void read_positions(uint32_t *to, const json_t *array, size_t count, uint32_t bound) {
    for (size_t i = 0; i < count; i++) {
        const json_t *value = json_array_get(array, i);
        if (!json_is_integer(value) || json_integer_value(value) < 0 ||
            json_integer_value(value) >= bound)
            fail(EXIT_BAD_INPUT, "the job file is malformed: an instance does not fit its code");
        to[i] = (uint32_t)json_integer_value(value);
    }
}

static qcdfr_instance read_instance(const simulator *simulator, uint64_t trial, json_t *given) {
    const qcdfr_code *code = &simulator->task->population.code;
    const size_t key_weight = (size_t)code->n0 * code->d;
    uint32_t *key = simulator->given, *error = key + key_weight, *noise = error + code->t;
    read_positions(key, json_object_get(given, "key"), key_weight, code->r);
    read_positions(error, json_object_get(given, "error"), code->t, code->n0 * code->r);
    read_positions(noise, json_object_get(given, "noise"), code->noise, code->r);
    return (qcdfr_instance){key, error, noise, simulator->task->population.seed, trial};
}

enum { DIGITS_OF_A_POSITION = 8 };

void print_word(uint32_t word, FILE *output) {
    for (int digit = DIGITS_OF_A_POSITION; digit--;)
        putc_unlocked("0123456789abcdef"[word >> 4 * digit & 15], output);
}

static void print_positions(const uint32_t *positions, size_t count, FILE *output) {
    for (size_t i = 0; i < count; i++) print_word(positions[i], output);
}

void print_instance(const qcdfr_code *code, const qcdfr_instance *instance, FILE *output) {
    print_positions(instance->key, (size_t)code->n0 * code->d, output);
    print_positions(instance->error, code->t, output);
    print_positions(instance->noise, code->noise, output);
}

qcdfr_instance read_printed_instance(const simulator *simulator, uint64_t trial, json_t *printed,
                                     size_t index) {
    const qcdfr_code *code = &simulator->task->population.code;
    const size_t first_error = (size_t)code->n0 * code->d, first_noise = first_error + code->t,
                 count = first_noise + code->noise, length = count * DIGITS_OF_A_POSITION;
    if (json_string_length(printed) / length <= index)
        fail(EXIT_BAD_INPUT, "the job file is malformed: an instance is missing");
    const char *text = json_string_value(printed) + index * length;
    uint32_t *positions = simulator->given;
    for (size_t i = 0; i < count; i++) {
        positions[i] = 0;
        for (int digit = 0; digit < DIGITS_OF_A_POSITION; digit++, text++)
            positions[i] = positions[i] << 4 | (uint32_t)(*text - (*text < 'a' ? '0' : 'a' - 10));
        if (positions[i] >= (i >= first_error && i < first_noise ? code->n0 : 1) * code->r)
            fail(EXIT_BAD_INPUT, "the job file is malformed: an instance does not fit its code");
    }
    return (qcdfr_instance){positions, positions + first_error, positions + first_noise,
                            simulator->task->population.seed, trial};
}

qcdfr_instance start_decoding(const simulator *simulator, uint64_t trial, json_t *given) {
    const qcdfr_instance instance =
        given ? read_instance(simulator, trial, given) : *draw_instance(simulator, trial);
    qcdfr_decoder_start(simulator->decoder, &instance);
    return instance;
}

const uint32_t *current_residual(const simulator *simulator) {
    qcdfr_decoder_residual(simulator->decoder, simulator->residual);
    return simulator->residual;
}

/* FNV-1a, over positions. */
uint64_t residual_digest(const simulator *simulator) {
    const uint32_t *positions = current_residual(simulator);
    uint64_t digest = 0xcbf29ce484222325U;
    for (uint32_t i = 0; i < simulator->status->residual_weight; i++)
        digest = (digest ^ positions[i]) * 0x100000001b3U;
    return digest;
}
