#include "beliefs.h"

#include <string.h>

/* from_phi has FINE entries one unit apart, then as many that are 2^COARSE_BITS units apart. */
enum { SATURATION = 4095, FINE = 8192, COARSE_BITS = 7 };

static const int32_t *array_setting(qcdfr_decoder *decoder, const char *name, size_t count) {
    const qcdfr_setting *setting = qcdfr_find_setting(decoder->spec, name);
    if (setting && setting->count == count) return setting->values;
    qcdfr_refuse(&decoder->arena, "missing, or of the wrong length", name);
    return NULL;
}

static size_t message_bytes(const qcdfr_decoder *decoder) {
    return sizeof(int16_t) * decoder_length(decoder) * decoder->code.d;
}

void qcdfr_create_beliefs(qcdfr_decoder *decoder) {
    beliefs *self = decoder->kind_data;
    qcdfr_arena *arena = &decoder->arena;
    self->to_phi = array_setting(decoder, "to_phi", SATURATION + 1);
    self->from_phi = array_setting(decoder, "from_phi", (size_t)2 * FINE);
    const int32_t *prior = array_setting(decoder, "prior", 1);
    self->prior = prior ? *prior : 0;
    self->syndrome = qcdfr_state(arena, decoder->code.r);
    self->posterior = qcdfr_state(arena, decoder_length(decoder) * sizeof(int32_t));
    self->messages = qcdfr_state(arena, message_bytes(decoder));
    self->next_posterior = qcdfr_scratch(arena, decoder->code.r * sizeof(int32_t));
    self->phi_sums = qcdfr_scratch(arena, decoder->code.r * sizeof(uint32_t));
    self->parities = qcdfr_scratch(arena, decoder->code.r);
}

void qcdfr_reset_beliefs(qcdfr_decoder *decoder) {
    const beliefs *self = decoder->kind_data;
    for (uint32_t j = 0; j < decoder_length(decoder); j++) self->posterior[j] = self->prior;
    memset(self->messages, 0, message_bytes(decoder));
}

static uint32_t phi_of(const beliefs *self, int32_t ratio) {
    const int32_t size = ratio < 0 ? -ratio : ratio;
    return (uint32_t)self->to_phi[size < SATURATION ? size : SATURATION];
}

static int32_t ratio_of(const beliefs *self, uint32_t phi) {
    const uint32_t coarse = phi >> COARSE_BITS < FINE ? phi >> COARSE_BITS : FINE - 1;
    return self->from_phi[phi < FINE ? phi : FINE + coarse];
}

/* Both handle the edges of one support entry, which join position i to check i + offset. */
static void send_to_checks(beliefs self, uint32_t r, uint32_t offset, const int32_t *posterior,
                           const int16_t *messages) {
    for (uint32_t i = 0, check = offset; i < r; i++, check = check + 1 < r ? check + 1 : 0) {
        const int32_t extrinsic = posterior[i] - messages[check];
        self.phi_sums[check] += phi_of(&self, extrinsic);
        self.parities[check] ^= extrinsic < 0;
    }
}

static void send_to_positions(beliefs self, uint32_t r, uint32_t offset, const int32_t *posterior,
                              int16_t *messages) {
    for (uint32_t i = 0, check = offset; i < r; i++, check = check + 1 < r ? check + 1 : 0) {
        const int32_t extrinsic = posterior[i] - messages[check];
        const int32_t size = ratio_of(&self, self.phi_sums[check] - phi_of(&self, extrinsic));
        messages[check] = (int16_t)(self.parities[check] ^ (extrinsic < 0) ? -size : size);
        self.next_posterior[i] += messages[check];
    }
}

void qcdfr_propagate_beliefs(qcdfr_decoder *decoder) {
    const beliefs self = *(const beliefs *)decoder->kind_data;
    const size_t r = decoder->code.r, d = decoder->code.d, n0 = decoder->code.n0;
    memset(self.phi_sums, 0, r * sizeof *self.phi_sums);
    memcpy(self.parities, self.syndrome, r);
    for (size_t entry = 0; entry < n0 * d; entry++)
        send_to_checks(self, r, decoder->key[entry], self.posterior + entry / d * r,
                       self.messages + entry * r);
    for (size_t block = 0; block < n0; block++) {
        int32_t *posterior = self.posterior + block * r;
        for (size_t i = 0; i < r; i++) self.next_posterior[i] = self.prior;
        for (size_t entry = block * d; entry < (block + 1) * d; entry++)
            send_to_positions(self, r, decoder->key[entry], posterior, self.messages + entry * r);
        memcpy(posterior, self.next_posterior, r * sizeof *posterior);
    }
}
