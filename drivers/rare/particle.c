#include "particle.h"

#include <stdlib.h>

#include "saving.h"

static const char *const CLASS_NAMES[FAILURE_CLASSES] = {
    [NEAR_CODEWORD] = "near_codeword", [DIVERGED] = "diverged", [OTHER_FAILURE] = "other"};

void open_space(instance_space *space, const task *task, qcdfr_backend backend) {
    const qcdfr_code code = task->population.code;
    *space = (instance_space){.task = *task,
                              .code = code,
                              .backend = backend,
                              .errors = error_family_of(&task->population),
                              .first_noise = code.n0 * code.d,
                              .first_error = code.n0 * code.d + code.noise,
                              .slot_count = code.n0 * code.d + code.noise + code.t,
                              .census = present(qcdfr_census_new(&code)),
                              .tallies = zeroed(code.r, sizeof *space->tallies)};
    open_key_density(&space->keys, &task->population);
    /* Sharing keys between trials does not change the DFR. */
    space->task.population.trials_per_key = 1;
    prepare_simulator(&space->simulator, &space->task, backend);
    space->particle_bytes = sizeof(particle) + (space->slot_count + 1) / 2 * sizeof(uint64_t);
}

void close_space(instance_space *space) {
    clear_simulator(&space->simulator);
    close_key_density(&space->keys);
    qcdfr_census_free(space->census);
    free(space->tallies);
}

double typical_bias(const qcdfr_code *code) {
    double bias = 1;
    for (uint32_t i = 0; i < code->t; i++) bias *= 1 - 2.0 * code->d / code->r;
    for (uint32_t i = 0; i < code->noise; i++) bias *= 1 - 2.0 / code->r;
    return bias;
}

double resample(const instance_space *space, generator *random, particle *pool, size_t pool_count,
                particle *chosen, size_t chosen_count) {
    double total = 0, passed = 0;
    for (size_t i = 0; i < pool_count; i++) total += particle_at(space, pool, i)->weight;
    const double offset = random_fraction(random);
    for (size_t i = 0, next = 0; i < pool_count; i++) {
        const particle *p = particle_at(space, pool, i);
        passed += p->weight;
        while (p->weight > 0 && next < chosen_count &&
               ((double)next + offset) / (double)chosen_count * total <= passed)
            copy_particle(space, particle_at(space, chosen, next++), p);
    }
    return total;
}

json_t *particles_as_json(const instance_space *space, particle *array, size_t count) {
    json_t *saved = present(json_array());
    for (size_t i = 0; i < count; i++) {
        const particle *p = particle_at(space, array, i);
        const word_part *parts = p->word.parts;
        json_array_append_new(
            saved,
            json_pack("{sI s[III] s[iiiiii] si si so}", "trial", (json_int_t)p->trial, "scores",
                      (json_int_t)p->scores[0], (json_int_t)p->scores[1], (json_int_t)p->scores[2],
                      "word", parts[0].from, parts[0].to, parts[0].shift, parts[1].from,
                      parts[1].to, parts[1].shift, "copy", p->copy, "ending", p->ending,
                      "positions", integers_as_json(p->positions, space->slot_count)));
    }
    return saved;
}

void read_particles(const instance_space *space, particle *array, size_t count, json_t *saved) {
    for (size_t i = 0; i < count; i++) {
        particle *p = particle_at(space, array, i);
        word_part *parts = p->word.parts;
        json_t *positions = NULL;
        unpack(json_array_get(saved, i), "{sI s[III] s[iiiiii] si si so}", "trial", &p->trial,
               "scores", p->scores, p->scores + 1, p->scores + 2, "word", &parts[0].from,
               &parts[0].to, &parts[0].shift, &parts[1].from, &parts[1].to, &parts[1].shift, "copy",
               &p->copy, "ending", &p->ending, "positions", &positions);
        read_integers(p->positions, space->slot_count, positions);
    }
}

static json_t *failure_as_json(const instance_space *space, const particle *p) {
    return json_pack("{ss sI so so so}", "class", CLASS_NAMES[p->ending], "trial",
                     (json_int_t)p->trial, "key",
                     integers_as_json(p->positions, space->first_noise), "error",
                     integers_as_json(p->positions + space->first_error, space->code.t), "noise",
                     integers_as_json(p->positions + space->first_noise, space->code.noise));
}

json_t *findings_as_json(const instance_space *space, const double *dfr_by_class,
                         particle *failures, size_t count) {
    json_t *dfr = present(json_object()), *listed = present(json_array());
    for (size_t i = 0; i < FAILURE_CLASSES; i++)
        json_object_set_new(dfr, CLASS_NAMES[i], json_real(dfr_by_class[i]));
    for (size_t i = 0; i < count && total_of(dfr_by_class) > 0; i++)
        json_array_append_new(listed, failure_as_json(space, particle_at(space, failures, i)));
    return json_pack("{so so}", "dfr", dfr, "failures", listed);
}
