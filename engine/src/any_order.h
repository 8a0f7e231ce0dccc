/* A decoder that flips one position at a time often reaches a state from which every order of flips
 * corrects the residual. Its random choices then decide nothing, and need not be drawn. */
#pragma once

#include "fast.h"

/* For a kind whose iteration flips any one position that reaches the table's threshold. */
typedef struct order_test order_test;

order_test *qcdfr_new_order_test(qcdfr_decoder *decoder, const qcdfr_table *threshold);
/* If it can prove the outcome, this does all remaining iterations, the one under way included. */
bool qcdfr_finish_in_any_order(qcdfr_decoder *decoder, order_test *self);
