/* A whole decoder behind one function, as an implementation would be wrapped. This one flips the
 * positions within `gap` of the largest counter, and uses nothing of qcdfr but its settings. */
#include <qcdfr.h>
#include <stdlib.h>
#include <string.h>

static int check_of(const qc_code *code, const uint32_t *key, int position, int entry) {
    return (position + (int)key[position / code->r * code->d + entry]) % code->r;
}

void qc_decode(qc_state *state, const uint32_t *key, const uint8_t *syndrome, uint8_t *error) {
    const qc_code *code = qc_get_code(state);
    const int gap = (int)qc_setting(state, "gap"), rounds = (int)qc_setting(state, "rounds");
    uint8_t *checks = memcpy(malloc(code->r), syndrome, code->r);
    int *counters = malloc(code->n * sizeof *counters);
    for (int round = 0; round < rounds && memchr(checks, 1, code->r); round++) {
        int largest = 0;
        for (int j = 0; j < code->n; j++) {
            counters[j] = 0;
            for (int i = 0; i < code->d; i++) counters[j] += checks[check_of(code, key, j, i)];
            if (counters[j] > largest) largest = counters[j];
        }
        for (int j = 0; j < code->n; j++) {
            if (counters[j] < largest - gap) continue;
            error[j] ^= 1;
            for (int i = 0; i < code->d; i++) checks[check_of(code, key, j, i)] ^= 1;
        }
    }
    free(checks);
    free(counters);
}
