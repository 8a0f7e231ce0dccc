#include "base/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

atomic_bool halting;
bool prints_events;
void (*on_failure)(const char *message);
void (*end_process)(int status) = _Exit;

static void halt(int signal_number) { halting = true; }

void halt_on_signals(void) {
    const struct sigaction action = {.sa_handler = halt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGUSR1, &action, NULL);
    /* Nobody is listening any more. */
    sigaction(SIGPIPE, &action, NULL);
    /* Turns a file size limit into an error from write. */
    signal(SIGXFSZ, SIG_IGN);
}

void write_line(json_t *object, FILE *output) {
    char *line = present(json_dumps(object, JSON_COMPACT));
    fprintf(output, "%s\n", line);
    free(line);
    json_decref(object);
}

static FILE *reserved_output;

FILE *standard_output(void) { return reserved_output ? reserved_output : stdout; }

void reserve_standard_output(void) {
    reserved_output = present(fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w"));
    dup2(STDERR_FILENO, STDOUT_FILENO);
    setvbuf(stdout, NULL, _IOLBF, 0);
}

void emit(json_t *object) {
    write_line(object, standard_output());
    fflush(standard_output());
}

static void say(const char *level, int status, const char *format, va_list arguments) {
    char text[8192];
    vsnprintf(text, sizeof text, format, arguments);
    if (status && on_failure) on_failure(text);
    /* NULL if a path in the text is not UTF-8. */
    json_t *event = json_pack("{ss si}", level, text, "status", status);
    if (prints_events && event) {
        emit(event);
        return;
    }
    fprintf(stderr, "qcdfr: %s: %s\n", level, text);
    json_decref(event);
}

void fail(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("error", status, format, arguments);
    va_end(arguments);
    end_process(status);
    _Exit(status);
}

void warn(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("warning", EXIT_DONE, format, arguments);
    va_end(arguments);
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void pause_for(double seconds) {
    const long nanoseconds = (long)(seconds * 1e9);
    nanosleep(&(struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000}, NULL);
}

void *present(void *memory) {
    if (!memory) fail(EXIT_BROKEN, "out of memory");
    return memory;
}

void *zeroed(size_t count, size_t size) { return present(calloc(MAX(count, 1), size)); }

void *resized(void *memory, size_t count, size_t size) {
    return present(realloc(memory, MAX(count, 1) * size));
}

FILE *open_buffer(char **text, size_t *bytes) { return present(open_memstream(text, bytes)); }

void close_buffer(FILE *buffer) {
    if (ferror(buffer) || fclose(buffer)) present(NULL);
}

static int by_value(const void *a, const void *b) {
    const uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

void sort_numbers(uint64_t *numbers, size_t count) {
    qsort(numbers, count, sizeof *numbers, by_value);
}
