/* How much work the steps of a pilot get, by what the step before has measured. */
#pragma once

#include "plan.h"

/* A chain is frozen if fewer of its moves than this are effective. */
static const double FROZEN_RATE = 0.003;
enum { FEWEST_VISITS = 16 };

/* Of the step that has just ended. `decodings` are its real ones. */
step_measures measure_step(const annealer *annealer, const step *step, double decodings);
/* Completes a step that has its kind, its strengths and perhaps a least number of visits. An
 * `effort` of 1 is the usual one. */
step sized(step step, const annealer *annealer, const measured_step *last, double effort);
/* The visits of a chain that looks for failures on the way up. */
uint32_t probing_visits(const annealer *annealer, const step_measures *last, double effort);
