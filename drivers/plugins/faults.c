#include "plugins/faults.h"

#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SIGNAL_STACK_BYTES = 1 << 16, SECONDS_TO_REPORT_A_CRASH = 20 };

/* One thread that runs users' code. It lasts as long as the process. */
typedef struct watched {
    struct watched *next;
    /* Odd while the thread is in the user's code. */
    _Atomic uint64_t crossings;
    const plugin *plugin;
    uint64_t trial;
    int iteration;
    bool builds_own_instances;
    atomic_bool is_at_fault;
    int signal_number;
    char fault[2048];
    /* The main thread's own. */
    uint64_t crossings_seen;
    double seconds_inside;
    /* A handler cannot run on a stack that has overflowed. */
    char signal_stack[SIGNAL_STACK_BYTES];
} watched;

static _Atomic(watched *) all_threads;
static _Thread_local watched *own;

static bool is_in_user_code(void) { return own && own->crossings % 2; }

static _Noreturn void stop_thread(void) {
    own->is_at_fault = true;
    for (;;) pause();
}

void report_fault(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(own->fault, sizeof own->fault, format, arguments);
    va_end(arguments);
    stop_thread();
}

static void on_crash(int signal_number) {
    if (!is_in_user_code()) {
        signal(signal_number, SIG_DFL);
        raise(signal_number);
        return;
    }
    own->signal_number = signal_number;
    /* This thread may hold a lock that the main thread needs, such as that of malloc. */
    alarm(SECONDS_TO_REPORT_A_CRASH);
    stop_thread();
}

static void on_exit_call(void) {
    if (is_in_user_code()) report_fault("called exit");
}

void watch_user_code(void) {
    const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    const struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK};
    for (size_t i = 0; i < sizeof crashes / sizeof *crashes; i++)
        sigaction(crashes[i], &action, NULL);
    reserve_standard_output();
    /* Each thread keeps a file open for each decoder's code. */
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

static void watch_this_thread(void) {
    own = zeroed(1, sizeof *own);
    /* A sanitizer gives each thread a stack of its own, and frees it later. */
    stack_t present_stack;
    sigaltstack(NULL, &present_stack);
    if (present_stack.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = own->signal_stack, .ss_size = SIGNAL_STACK_BYTES}, NULL);
    /* Once for each thread, because each call of exit uses up one of these. */
    atexit(on_exit_call);
    own->next = all_threads;
    while (!atomic_compare_exchange_weak(&all_threads, &own->next, own)) {}
}

static void cross(void) {
    const uint64_t before = atomic_load_explicit(&own->crossings, memory_order_relaxed);
    atomic_store_explicit(&own->crossings, before + 1, memory_order_release);
}

void enter_user_code(const plugin *plugin, uint64_t trial, int iteration) {
    if (!own) watch_this_thread();
    own->plugin = plugin;
    own->trial = trial;
    own->iteration = iteration;
    cross();
}

void leave_user_code(void) { cross(); }

void builds_own_instances(bool does) {
    if (own) own->builds_own_instances = does;
}

static _Noreturn void end_with(const watched *thread, const char *fault) {
    const plugin *plugin = thread->plugin;
    if (!thread->iteration)
        fail(EXIT_BAD_INPUT, "decoder '%s' cannot be loaded: it %s", plugin->label, fault);
    fail(EXIT_BROKEN,
         "decoder '%s' (task %s), in iteration %d of %strial %" PRIu64 ", %s. Committed results "
         "are intact",
         plugin->label, plugin->task_id, thread->iteration,
         thread->builds_own_instances ? "an instance that the estimate built from " : "",
         thread->trial, fault);
}

void end_on_fault(double most_seconds) {
    static double last_call;
    /* A longer gap means that the whole job was suspended. */
    const double now = seconds_now(), passed = MIN(now - last_call, 0.2);
    last_call = now;
    char text[256];
    for (watched *thread = all_threads; thread; thread = thread->next) {
        if (thread->is_at_fault && !thread->signal_number) end_with(thread, thread->fault);
        if (thread->is_at_fault) {
            snprintf(text, sizeof text, "crashed (%s)", strsignal(thread->signal_number));
            end_with(thread, text);
        }
        const uint64_t crossings = thread->crossings;
        const bool is_same_call = crossings % 2 && crossings == thread->crossings_seen;
        thread->seconds_inside = is_same_call ? thread->seconds_inside + passed : 0;
        thread->crossings_seen = crossings;
        if (thread->seconds_inside <= most_seconds) continue;
        snprintf(text, sizeof text,
                 "has not returned after %g s (QCDFR_DECODER_TIMEOUT sets that limit)",
                 most_seconds);
        end_with(thread, text);
    }
}
