/* Turns whatever goes wrong in a user's decoder into one message. The thread at fault notes it and
 * stops for good. The main thread then ends the process, between two commits. */
#pragma once

#include "plugins/plugins.h"

/* Prepares the process for users' decoders. Call it once, before any thread decodes. */
void watch_user_code(void);

/* A thread calls these around the user's code. Iteration 0 stands for loading that code. */
void enter_user_code(const plugin *plugin, uint64_t trial, int iteration);
void leave_user_code(void);
/* Says whether this thread decodes instances of its own making, which no trial's index gives. */
void builds_own_instances(bool does);
/* Between entering and leaving. The text goes on from the decoder's name, as in "raised an
 * exception". */
void report_fault(const char *format, ...) __attribute__((format(printf, 1, 2), noreturn));

/* The main thread calls this often. It ends the process after a fault, and if a thread has been in
 * one call of the user's code for too long. */
void end_on_fault(double most_seconds);
