/* What belongs to the whole process: its messages, its exit, its clock and its stop flag. */
#pragma once

#include <jansson.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "qcdfr/engine.h"

/* `--backend` names one of the engine's back ends, or the constant-time decoders. */
#define CONSTANT_TIME_CHOICE QCDFR_BACKEND_COUNT
static inline const char *backend_choice_name(qcdfr_backend choice) {
    return choice == CONSTANT_TIME_CHOICE ? "constant-time" : qcdfr_backend_name(choice);
}

enum { EXIT_DONE = 0, EXIT_BROKEN = 1, EXIT_BAD_INPUT = 2, EXIT_STOPPED = 3 };

/* Set by a signal, by the time limit, or by the coordinator. */
extern atomic_bool halting;
/* Messages go to standard output as JSON lines, for the Python package, not to standard error. */
extern bool prints_events;
/* Unless it is NULL, `fail` first gives this its message. */
extern void (*on_failure)(const char *message);
/* How `fail` ends the process. */
extern void (*end_process)(int status);

void halt_on_signals(void);
_Noreturn void fail(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
void warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* These print the object on one line, and release it. `emit` prints to standard output. */
void write_line(json_t *object, FILE *output);
void emit(json_t *object);
/* Where the runner's own output goes. Once it is reserved, what other code prints to standard
 * output goes to standard error. */
FILE *standard_output(void);
void reserve_standard_output(void);

double seconds_now(void);
void pause_for(double seconds);
/* These end the process for want of memory, and never return NULL. */
void *present(void *memory);
void *zeroed(size_t count, size_t size);
void *resized(void *memory, size_t count, size_t size);
/* A stream that writes to memory. The caller frees `*text` after closing it. */
FILE *open_buffer(char **text, size_t *bytes);
void close_buffer(FILE *buffer);

void sort_numbers(uint64_t *numbers, size_t count);

#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t count, capacity;                                                                    \
    }

#define APPEND(list, ...)                                                                          \
    do {                                                                                           \
        if ((list).count == (list).capacity) {                                                     \
            (list).capacity = 2 * (list).capacity + 4;                                             \
            (list).at = (__typeof__((list).at))resized((void *)(list).at, (list).capacity,         \
                                                       sizeof *(list).at);                         \
        }                                                                                          \
        (list).at[(list).count++] = __VA_ARGS__;                                                   \
    } while (0)

#define REMOVE(list, index)                                                                        \
    memmove((void *)((list).at + (index)), (void *)((list).at + (index) + 1),                      \
            (--(list).count - (index)) * sizeof *(list).at)

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
