#include "qcbits_trials.h"

#include <stdlib.h>
#include <string.h>

#include "qcbits.h"
#include "qcdfr/stream.h"

enum { MESSAGE_BYTES = 32 };

struct qcdfr_ct_trials {
    qcdfr_arena arena;
    qcdfr_ct_qcbits *scheme;
    qcdfr_ct_decoder *decoder;
    uint64_t trials_per_key, key_index;
    bool has_key;
    qcdfr_instance instance;

    uint32_t *secret_key, *error;
    uint64_t *public_key;
    uint8_t message[MESSAGE_BYTES], *ciphertext;
    size_t ciphertext_bytes;
};

qcdfr_ct_trials *qcdfr_ct_trials_new(const qcdfr_population *population, const qcdfr_spec *decoder,
                                     qcdfr_backend backend, qcdfr_error *error) {
    qcdfr_ct_trials *trials = calloc(1, sizeof *trials);
    if (!trials) {
        *error = (qcdfr_error){"out of memory", "qcbits"};
        return NULL;
    }
    qcdfr_arena *arena = &trials->arena;
    const qcdfr_code *code = &population->code;
    trials->scheme = qcdfr_ct_qcbits_new(code, backend, &arena->error);
    if (trials->scheme) trials->decoder = qcdfr_ct_decoder_new(arena, code, decoder, backend);
    trials->trials_per_key = population->trials_per_key;
    if (!trials->trials_per_key) qcdfr_refuse(arena, "out of range", "trials_per_key");
    if (strcmp(population->errors.name, "uniform") != 0)
        qcdfr_refuse(arena, "encryption draws uniform errors", population->errors.name);
    trials->secret_key = qcdfr_scratch(arena, sizeof(uint32_t) * code->n0 * code->d);
    trials->error = qcdfr_scratch(arena, sizeof(uint32_t) * code->t);
    trials->public_key = qcdfr_scratch(arena, sizeof(uint64_t) * code->n0 * ct_words(code->r));
    trials->ciphertext_bytes = qcdfr_ct_ciphertext_bytes(code, MESSAGE_BYTES);
    trials->ciphertext = qcdfr_scratch(arena, trials->ciphertext_bytes);
    trials->instance = (qcdfr_instance){
        .key = trials->secret_key, .error = trials->error, .seed = population->seed};
    *error = arena->error;
    if (!error->problem) return trials;
    qcdfr_ct_trials_free(trials);
    return NULL;
}

void qcdfr_ct_trials_free(qcdfr_ct_trials *trials) {
    if (!trials) return;
    qcdfr_ct_qcbits_free(trials->scheme);
    qcdfr_release(&trials->arena);
    free(trials);
}

static void draw_bytes(stream *draws, uint8_t *bytes, size_t count) {
    for (size_t i = 0; i < count; i += 4) {
        const uint32_t word = stream_word(draws);
        memcpy(bytes + i, &word, sizeof word);
    }
}

const qcdfr_instance *qcdfr_ct_trials_encrypt(qcdfr_ct_trials *trials, uint64_t trial) {
    uint8_t seed[QCDFR_CT_SEED_BYTES];
    const uint64_t key_index = trial / trials->trials_per_key;
    if (!trials->has_key || key_index != trials->key_index) {
        stream draws = stream_open(trials->instance.seed, STREAM_KEY, key_index, 0);
        draw_bytes(&draws, seed, sizeof seed);
        trials->key_index = key_index;
        trials->has_key =
            qcdfr_ct_generate_keys(trials->scheme, trials->secret_key, trials->public_key, seed);
        if (!trials->has_key) return NULL;
    }
    stream draws = stream_open(trials->instance.seed, STREAM_ERROR, trial, 0);
    draw_bytes(&draws, seed, sizeof seed);
    draw_bytes(&draws, trials->message, MESSAGE_BYTES);
    trials->instance.trial = trial;
    const bool done = qcdfr_ct_encrypt(trials->scheme, trials->ciphertext, trials->error,
                                       trials->message, MESSAGE_BYTES, trials->public_key, seed);
    return done ? &trials->instance : NULL;
}

bool qcdfr_ct_trials_decrypt(qcdfr_ct_trials *trials) {
    uint8_t message[MESSAGE_BYTES];
    qcdfr_ct_set_choices(trials->decoder, trials->instance.seed, trials->instance.trial);
    return qcdfr_ct_decrypt(trials->scheme, message, trials->ciphertext, trials->ciphertext_bytes,
                            trials->secret_key, trials->decoder, CT_UNIFORM) &&
           memcmp(message, trials->message, MESSAGE_BYTES) == 0;
}
