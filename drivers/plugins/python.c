/* Decoders in Python. Each thread has a Python process of its own (qcdfr/_runs/python_process.py),
 * orders it to do an iteration, and serves its requests through qcdfr.h. The decoding thus stays in
 * the engine, and the process never sees the error. A thread decodes one trial at a time. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "plugins/faults.h"

/* Messages begin with four 32-bit numbers. python_process.py describes them. */
enum { LOAD, STEP };
enum { DONE, FAULT, FLIP, GIVE_UP, COUNTERS, KEY, SYNDROME, GUESS, RANDOM };
typedef struct {
    uint32_t what, a, b, c;
} message;

/* Enough for the counters of most codes, so that a message is one system call. */
enum { BUFFER_BYTES = 1 << 18 };

static _Thread_local struct {
    pid_t id;
    FILE *to, *from;
    char *buffer;
    LIST(bool) has_loaded; /* by task */
} process;

static _Noreturn void report_lost_process(void) {
    int status = 0;
    waitpid(process.id, &status, 0);
    if (WIFSIGNALED(status)) report_fault("crashed (%s)", strsignal(WTERMSIG(status)));
    report_fault("ended its Python process with status %d", WEXITSTATUS(status));
}

static void put(const void *data, size_t bytes) {
    if (fwrite(data, 1, bytes, process.to) != bytes) report_lost_process();
}

static void get(void *data, size_t bytes) {
    if (fread(data, 1, bytes, process.from) != bytes) report_lost_process();
}

static void put_counters(qc_state *state) {
    put(&(uint32_t){(uint32_t)qc_syndrome_weight(state)}, sizeof(uint32_t));
    put(qc_counters(state), sizeof(int16_t) * qc_get_code(state)->n);
}

static void flip_positions(qc_state *state, uint32_t count) {
    qc_set *set = qc_get_set(state, 0);
    qc_clear(state, set);
    int32_t positions[1024];
    for (size_t left = count, now = 0; left; left -= now) {
        now = MIN(left, sizeof positions / sizeof *positions);
        get(positions, now * sizeof *positions);
        for (size_t i = 0; i < now; i++) qc_toggle(state, set, positions[i]);
    }
    qc_flip(state, set);
}

static void put_guess(qc_state *state) {
    int count = 0;
    qc_set *set = qc_get_set(state, 0);
    qc_select_estimate(state, set);
    const uint32_t *members = qc_members(state, set, &count);
    put(&count, sizeof count);
    put(members, sizeof *members * count);
}

static void answer(qc_state *state, message request) {
    const qc_code *code = qc_get_code(state);
    if (request.what == COUNTERS) put_counters(state);
    if (request.what == KEY) put(qc_key(state), sizeof(uint32_t) * code->n0 * code->d);
    if (request.what == SYNDROME) put(qc_syndrome(state), (size_t)code->r);
    if (request.what == GUESS) put_guess(state);
    for (uint32_t i = 0; request.what == RANDOM && i < request.b; i++)
        put(&(uint32_t){qc_random_below(state, request.a)}, sizeof(uint32_t));
}

/* Until the process has done what it was ordered to. `state` is NULL while it loads. */
static void serve_requests(qc_state *state) {
    for (message request;;) {
        if (fflush(process.to)) report_lost_process();
        get(&request, sizeof request);
        char text[2000] = {0};
        switch (request.what) {
        case DONE: return;
        case FAULT: get(text, MIN(request.a, sizeof text - 1)); report_fault("%s", text);
        case FLIP: flip_positions(state, request.a); break;
        case GIVE_UP: qc_give_up(state); break;
        default: answer(state, request);
        }
    }
}

/* The process's standard input is its connection. Stop signals are for the runner alone. */
static int spawn(char *const *command, int connection) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, connection, STDIN_FILENO);
    sigset_t stop_signals;
    sigemptyset(&stop_signals);
    sigaddset(&stop_signals, SIGINT);
    sigaddset(&stop_signals, SIGTERM);
    sigaddset(&stop_signals, SIGUSR1);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &stop_signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    const int cause = posix_spawn(&process.id, command[0], &files, &attributes, command, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return cause;
}

static void start_process(const json_t *words) {
    char *command[16] = {""};
    for (size_t i = 0; i < MIN(json_array_size(words), 15); i++)
        command[i] = (char *)json_string_value(json_array_get(words, i));
    int ends[2] = {0};
    const int cause =
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ? errno : spawn(command, ends[1]);
    if (cause) fail(EXIT_BROKEN, "cannot start %s: %s", command[0], strerror(cause));
    close(ends[1]);
    process.from = present(fdopen(ends[0], "r"));
    process.to = present(fdopen(fcntl(ends[0], F_DUPFD_CLOEXEC, 0), "w"));
    setvbuf(process.to, process.buffer = zeroed(BUFFER_BYTES, 1), _IOFBF, BUFFER_BYTES);
    /* Python's own start is not held against the decoder's time limit. */
    message ready;
    if (fread(&ready, sizeof ready, 1, process.from) != 1)
        fail(EXIT_BROKEN, "%s cannot run a decoder here; it needs qcdfr and NumPy", command[0]);
}

void end_python_process(void) {
    if (!process.id) return;
    fclose(process.to);
    fclose(process.from);
    waitpid(process.id, NULL, 0);
    free(process.buffer);
    free(process.has_loaded.at);
    process = (__typeof__(process)){0};
}

static void load(const plugin *plugin) {
    while (process.has_loaded.count <= plugin->task_index) APPEND(process.has_loaded, false);
    if (process.has_loaded.at[plugin->task_index]) return;
    if (!process.id) start_process(plugin->python);
    const qc_code *code = &plugin->for_engine.code;
    json_t *task = json_pack("{ss s[iiiiii]}", "source", json_string_value(plugin->code), "code",
                             code->n0, code->r, code->d, code->t, code->n, code->noise);
    /* jansson marks an object while it writes it, so threads cannot write the same one. */
    json_object_set_new(task, "settings", json_deep_copy(plugin->settings));
    char *text = present(json_dumps(task, JSON_COMPACT));
    json_decref(task);
    enter_user_code(plugin, 0, 0);
    put(&(message){LOAD, (uint32_t)plugin->task_index, (uint32_t)strlen(text), 0}, sizeof(message));
    put(text, strlen(text));
    free(text);
    serve_requests(NULL);
    leave_user_code();
    process.has_loaded.at[plugin->task_index] = true;
}

/* Nearly every iteration begins with the counters, so they go along with the order. */
static void step(const plugin *plugin, qc_state *state) {
    put(&(message){STEP, (uint32_t)plugin->task_index, (uint32_t)qc_iteration(state),
                   (uint32_t)qc_initial_syndrome_weight(state)},
        sizeof(message));
    put_counters(state);
    serve_requests(state);
}

const plugin_form PYTHON_FORM = {load, step};
