/* The threads that decode. The main thread stays free to store results and talk to other ranks. */
#pragma once

#include "schedule/mode.h"

/* Takes over a result (NULL at first), and gives the next chunk if it asks for work. Many threads
 * call it. */
typedef chunk exchange_function(result *finished);

static inline bool asks_for_work(const result *finished) {
    return !finished || !finished->is_interim;
}

/* A result while its output is being written. */
typedef struct {
    char *memory;
    size_t bytes;
    FILE *output;
} result_buffer;

/* For a mode whose chunks have news before they end: what it writes to the stream of open_result
 * goes to its `accept` on rank 0, in order. */
FILE *open_result(result_buffer *buffer);
void send_interim_result(result_buffer *buffer);

/* Some thread was still inside a trial long after the run halted. Nothing that it uses may be
 * freed, and the process must end without waiting for it. */
extern bool workers_abandoned;

/* Each thread works until it is given an empty chunk. */
void start_workers(const mode *mode, const job *job, const options *options,
                   exchange_function *exchange);
/* Returns true once all threads have ended or been abandoned, and false after `seconds`. It also
 * halts the run at its time limit, and ends it after a fault in a user's decoder, so the main
 * thread must call it often. */
bool wait_for_workers(double seconds);
