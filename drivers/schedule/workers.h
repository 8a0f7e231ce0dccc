/* The threads that decode. The main thread stays free to store results and talk to other ranks. */
#pragma once

#include "schedule/mode.h"

/* Takes over a finished result (NULL at first), and gives the next chunk. Many threads call it. */
typedef chunk exchange_function(result *finished);

/* Some thread was still inside a trial long after the run halted. Nothing that it uses may be
 * freed, and the process must end without waiting for it. */
extern bool workers_abandoned;

/* Each thread works until it is given an empty chunk. */
void start_workers(const mode *mode, const job *job, const options *options,
                   exchange_function *exchange);
/* Returns true once all threads have ended or been abandoned, and false after `seconds`. It also
 * halts the run at its time limit, so the main thread must call it often. */
bool wait_for_workers(double seconds);
