#include "pilot.h"
#include "rare/saving.h"

json_t *save_pilot(const pilot *self) {
    json_t *steps = present(json_array());
    for (const measured_step *each = self->steps.at; each < self->steps.at + self->steps.count;
         each++) {
        const step_measures *m = &each->measures;
        json_array_append_new(steps, json_pack("[offffffff]", step_as_json(&each->step),
                                               m->mean_feature, m->spread, m->failure_rate,
                                               m->try_rates[OF_KEY], m->try_rates[OF_ERROR],
                                               m->move_rate, m->memory, m->cost_of_move));
    }
    return json_pack("{si si si si si sf sf so so so so sf sb sb}", "probing", self->probing,
                     "phase", self->phase, "round", self->round, "idle_rounds", self->idle_rounds,
                     "fits", self->fits, "failures_seen", self->failures_seen, "log2_reached",
                     self->log2_reached, "steps", steps, "target",
                     reals_as_json(self->fit.target, STATISTIC_COUNT), "covariance",
                     reals_as_json(self->fit.covariance, COVARIANCE_ENTRIES), "bands",
                     save_bands(&self->bands), "syndrome_variance", self->syndrome_variance,
                     "needs_bands", self->needs_bands, "fits_decoys", self->fits_decoys);
}

void restore_pilot(pilot *self, json_t *saved) {
    json_t *steps = NULL;
    unpack(saved, "{si si si si si sF sF so sF sb sb}", "probing", &self->probing, "phase",
           &self->phase, "round", &self->round, "idle_rounds", &self->idle_rounds, "fits",
           &self->fits, "failures_seen", &self->failures_seen, "log2_reached", &self->log2_reached,
           "steps", &steps, "syndrome_variance", &self->syndrome_variance, "needs_bands",
           &self->needs_bands, "fits_decoys", &self->fits_decoys);
    for (size_t i = 0; i < json_array_size(steps); i++) {
        step_measures m = {0};
        json_t *step = NULL;
        unpack(json_array_get(steps, i), "[oFFFFFFFF]", &step, &m.mean_feature, &m.spread,
               &m.failure_rate, m.try_rates + OF_KEY, m.try_rates + OF_ERROR, &m.move_rate,
               &m.memory, &m.cost_of_move);
        APPEND(self->steps, (measured_step){read_step(step), m});
    }
    read_reals(self->fit.target, STATISTIC_COUNT, json_object_get(saved, "target"));
    read_reals(self->fit.covariance, COVARIANCE_ENTRIES, json_object_get(saved, "covariance"));
    restore_bands(&self->bands, json_object_get(saved, "bands"));
}
