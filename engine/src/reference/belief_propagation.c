/* Sum-product decoding with the flooding schedule: Gallager, "Low-density parity-check codes"
 * (1962). */
#include <string.h>

#include "beliefs.h"
#include "plain.h"

typedef struct {
    belief_tables tables;
    uint8_t *first_syndrome, *parities;
    int32_t *posterior, *next_posterior; /* log-likelihood ratios: below 0 is an error */
    int16_t *messages;                   /* from checks: by block, support entry and check */
    uint32_t *phi_sums;
} beliefs;

static size_t message_bytes(const qcdfr_decoder *decoder) {
    return sizeof(int16_t) * decoder_length(decoder) * decoder->code.d;
}

static void create(qcdfr_decoder *decoder) {
    beliefs *self = decoder->kind_data;
    qcdfr_arena *arena = &decoder->arena;
    self->tables = read_belief_tables(decoder);
    self->first_syndrome = qcdfr_state(arena, decoder->code.r);
    self->posterior = qcdfr_state(arena, decoder_length(decoder) * sizeof(int32_t));
    self->messages = qcdfr_state(arena, message_bytes(decoder));
    self->next_posterior = qcdfr_scratch(arena, decoder->code.r * sizeof(int32_t));
    self->phi_sums = qcdfr_scratch(arena, decoder->code.r * sizeof(uint32_t));
    self->parities = qcdfr_scratch(arena, decoder->code.r);
}

static void start(qcdfr_decoder *decoder) {
    const beliefs *self = decoder->kind_data;
    memcpy(self->first_syndrome, decoder->plain->syndrome, decoder->code.r);
    for (uint32_t j = 0; j < decoder_length(decoder); j++) self->posterior[j] = self->tables.prior;
    memset(self->messages, 0, message_bytes(decoder));
}

/* Both handle the edges of one support entry, which join position i to check i + offset. */
static void send_to_checks(beliefs self, uint32_t r, uint32_t offset, const int32_t *posterior,
                           const int16_t *messages) {
    for (uint32_t i = 0, check = offset; i < r; i++, check = check + 1 < r ? check + 1 : 0) {
        const int32_t extrinsic = posterior[i] - messages[check];
        self.phi_sums[check] += phi_of(&self.tables, extrinsic);
        self.parities[check] ^= extrinsic < 0;
    }
}

static void send_to_positions(beliefs self, uint32_t r, uint32_t offset, const int32_t *posterior,
                              int16_t *messages) {
    for (uint32_t i = 0, check = offset; i < r; i++, check = check + 1 < r ? check + 1 : 0) {
        const int32_t extrinsic = posterior[i] - messages[check];
        const int32_t size =
            ratio_of(&self.tables, self.phi_sums[check] - phi_of(&self.tables, extrinsic));
        messages[check] = (int16_t)(self.parities[check] ^ (extrinsic < 0) ? -size : size);
        self.next_posterior[i] += messages[check];
    }
}

static void propagate(qcdfr_decoder *decoder) {
    const beliefs self = *(const beliefs *)decoder->kind_data;
    const size_t r = decoder->code.r, d = decoder->code.d, n0 = decoder->code.n0;
    memset(self.phi_sums, 0, r * sizeof *self.phi_sums);
    memcpy(self.parities, self.first_syndrome, r);
    for (size_t entry = 0; entry < n0 * d; entry++)
        send_to_checks(self, r, decoder->key[entry], self.posterior + entry / d * r,
                       self.messages + entry * r);
    for (size_t block = 0; block < n0; block++) {
        int32_t *posterior = self.posterior + block * r;
        for (size_t i = 0; i < r; i++) self.next_posterior[i] = self.tables.prior;
        for (size_t entry = block * d; entry < (block + 1) * d; entry++)
            send_to_positions(self, r, decoder->key[entry], posterior, self.messages + entry * r);
        memcpy(posterior, self.next_posterior, r * sizeof *posterior);
    }
}

static void step(qcdfr_decoder *decoder) {
    const beliefs *self = decoder->kind_data;
    /* 1. Pass messages from the positions to the checks, and back. */
    propagate(decoder);
    /* 2. The guess is the positions that are now more likely wrong than right. */
    for (uint32_t j = 0; j < decoder_length(decoder); j++)
        if (decoder->plain->guess[j] != (self->posterior[j] < 0)) qcdfr_plain_flip(decoder, j);
}

const qcdfr_kind qcdfr_reference_belief_propagation = {sizeof(beliefs), create, start, step};
