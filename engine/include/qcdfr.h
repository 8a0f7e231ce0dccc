/* All that a decoder written in C needs of qcdfr. The manual's page "Your own decoder" shows its
 * use.
 *
 * A file defines qc_step or qc_decode, and may call the other functions from there. Their results
 * must follow from the arguments alone: keep nothing from one trial to the next, and take random
 * choices from qc_random_below. Several threads decode at once, and each has its own copy of the
 * file's global variables. A bad argument ends the run with a message.
 *
 * Position k*r + i touches the checks (i + a) mod r, for each a in the support of block k. The
 * counter of a position is the number of its checks that are unsatisfied. */
#ifndef QCDFR_H
#define QCDFR_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Later versions only add to this header. So a library keeps working with every later qcdfr, and an
 * earlier qcdfr refuses it by this number. */
#define QC_VERSION 1
extern const int qc_version;
#ifndef QC_INSIDE_QCDFR
__attribute__((weak)) const int qc_version = QC_VERSION;
#endif

/* One decoding, and a set of its positions. */
typedef struct qc_state qc_state;
typedef struct qc_set qc_set;

typedef struct {
    int n0, r, d, t;
    int n;     /* n0 * r */
    int noise; /* the study's syndrome_noise */
} qc_code;

/* ---- What the file defines ---- */

/* For kind = "c": does one iteration. qcdfr calls it until the syndrome's weight is at most
 * `noise`, the decoder gives up, or the cap is reached. */
void qc_step(qc_state *state);

/* For kind = "black-box": decodes from start to end. The first two arrays are those of qc_key and
 * qc_syndrome. `error` holds n zeros, and gets a 1 for each position that is found in error. */
void qc_decode(qc_state *state, const uint32_t *key, const uint8_t *syndrome, uint8_t *error);

/* ---- The decoding as it stands ---- */

const qc_code *qc_get_code(qc_state *state);
/* A number from the decoder's `settings` in the study. */
double qc_setting(qc_state *state, const char *name);
/* From 1. */
int qc_iteration(qc_state *state);
int qc_syndrome_weight(qc_state *state);
int qc_initial_syndrome_weight(qc_state *state);
int qc_largest_counter(qc_state *state);

/* Each array stays valid until its function is called again, or the iteration ends. */

/* The n0 supports of d indices each, sorted. */
const uint32_t *qc_key(qc_state *state);
/* r bytes, which are 1 for the unsatisfied checks and 0 for the others. */
const uint8_t *qc_syndrome(qc_state *state);
/* All n counters. The functions that select sets are many times faster. */
const int16_t *qc_counters(qc_state *state);

/* A uniform number from 0 to bound - 1, which the study's seed, the trial and the iteration fix. */
uint32_t qc_random_below(qc_state *state, uint32_t bound);
/* The decoder's own memory. It is zero when a trial starts, and the same block throughout the
 * trial. No call may ask for more bytes than the trial's first. */
void *qc_memory(qc_state *state, size_t bytes);
/* Makes this iteration the last. */
void qc_give_up(qc_state *state);

/* ---- Sets of positions ---- */

enum { QC_SETS = 32, QC_MOST_LEVELS = 16 };

/* The decoder's sets are numbered from 0 to QC_SETS - 1. Each is empty when a trial starts, and
 * keeps its members from one iteration to the next. The pointer is valid during the trial. */
qc_set *qc_get_set(qc_state *state, int number);

/* Makes `set` the positions of `among` (all, if NULL) whose counter is at least the threshold. */
void qc_select(qc_state *state, qc_set *set, int threshold, const qc_set *among);
/* Selects sets[i] by thresholds[i], for up to QC_MOST_LEVELS thresholds, in one pass over the
 * counters.
 */
void qc_select_levels(qc_state *state, qc_set *const *sets, const int *thresholds, int count);
/* Makes `set` the guess at the error: the positions that have been flipped an odd number of times.
 */
void qc_select_estimate(qc_state *state, qc_set *set);

void qc_clear(qc_state *state, qc_set *set);
/* Adds the position to the set, or removes it if it is there. */
void qc_toggle(qc_state *state, qc_set *set, int position);
/* These add the members of `other` to `set`, and remove them from it. */
void qc_add(qc_state *state, qc_set *set, const qc_set *other);
void qc_subtract(qc_state *state, qc_set *set, const qc_set *other);
/* Returns the members in rising order, as an array like those above, and writes their number. */
const uint32_t *qc_members(qc_state *state, const qc_set *set, int *count);

/* Flips the set's positions in the guess, and updates the syndrome. The set stays as it is. */
void qc_flip(qc_state *state, const qc_set *set);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
