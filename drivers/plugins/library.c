/* Decoders in C. Each thread loads its own copy of the library, so that code with global variables
 * works on many threads. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "plugins/faults.h"

/* On both sides of a black box's error, to notice what it writes just out of range. */
enum { MARGIN_BYTES = 256 };

typedef struct {
    void *handle;
    __typeof__(qc_step) *step;
    __typeof__(qc_decode) *decode;
} library;

static _Thread_local LIST(library) libraries; /* by the index of their code */

static int hex_digit(char digit) { return digit <= '9' ? digit - '0' : digit - 'a' + 10; }

/* The file stays open: the loader would take a later file with its number for the same library. */
static int file_in_memory(const json_t *hex) {
    const char *digits = json_string_value(hex);
    const size_t size = json_string_length(hex) / 2;
    uint8_t *bytes = zeroed(size, 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(hex_digit(digits[2 * i]) * 16 + hex_digit(digits[2 * i + 1]));
    const int file = memfd_create("decoder", MFD_CLOEXEC);
    if (file < 0 || write(file, bytes, size) != (ssize_t)size)
        fail(EXIT_BROKEN, "cannot hold a decoder's library in memory: %s", strerror(errno));
    free(bytes);
    return file;
}

static library open_library(const json_t *hex) {
    char path[32];
    const size_t length =
        (size_t)snprintf(path, sizeof path, "/proc/self/fd/%d", file_in_memory(hex));
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        const char *cause = dlerror();
        cause += strncmp(cause, path, length) == 0 ? length + strlen(": ") : 0;
        report_fault("is refused by the loader: %s", cause);
    }
    const int *version = dlsym(handle, "qc_version");
    if (!version) report_fault("does not include qcdfr.h");
    if (*version > QC_VERSION)
        report_fault("was built with version %d of qcdfr.h, and this qcdfr has version %d",
                     *version, QC_VERSION);
    return (library){handle, dlsym(handle, "qc_step"), dlsym(handle, "qc_decode")};
}

static void load(const plugin *plugin) {
    while (libraries.count <= plugin->code_index) APPEND(libraries, (library){0});
    library *own = &libraries.at[plugin->code_index];
    enter_user_code(plugin, 0, 0);
    if (!own->handle) *own = open_library(plugin->code);
    if (plugin->form == &C_FORM && !own->step)
        report_fault("does not define qc_step%s",
                     own->decode ? "; for its qc_decode, write kind = \"black-box\"" : "");
    if (plugin->form == &BLACK_BOX_FORM && !own->decode)
        report_fault("does not define qc_decode%s",
                     own->step ? "; for its qc_step, write kind = \"c\"" : "");
    leave_user_code();
}

void unload_libraries(void) {
    for (size_t i = 0; i < libraries.count; i++)
        if (libraries.at[i].handle) dlclose(libraries.at[i].handle);
    free(libraries.at);
    libraries = (__typeof__(libraries)){0};
}

static void step(const plugin *plugin, qc_state *state) {
    libraries.at[plugin->code_index].step(state);
}

static void decode_in_one_step(const plugin *plugin, qc_state *state) {
    const int n = qc_get_code(state)->n;
    uint8_t *room = zeroed((size_t)n + (size_t)2 * MARGIN_BYTES, 1), *error = room + MARGIN_BYTES;
    libraries.at[plugin->code_index].decode(state, qc_key(state), qc_syndrome(state), error);
    qc_set *found = qc_get_set(state, 0);
    qc_clear(state, found);
    for (int first = -MARGIN_BYTES; first < n + MARGIN_BYTES - 8; first += 8) {
        if (memcmp(error + first, &(uint64_t){0}, 8) == 0) continue;
        for (int j = first; j < first + 8; j++) {
            if (error[j]) qc_toggle(state, found, j);
            if (error[j] > 1) report_fault("wrote %d to error[%d], not 0 or 1", error[j], j);
        }
    }
    free(room);
    qc_flip(state, found);
    qc_give_up(state);
}

const plugin_form C_FORM = {load, step}, BLACK_BOX_FORM = {load, decode_in_one_step};
