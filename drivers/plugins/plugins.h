/* Users' decoders. The job holds their code, so ranks need no compiler and no shared files. To the
 * rest of the runner, such a decoder is a qcdfr_spec like any other. */
#pragma once

#include "job/job.h"
#include "qcdfr/plugin.h"

typedef struct plugin plugin;

/* A way to run a user's code. Each thread loads that code for itself. */
typedef struct {
    /* Does nothing if this thread has loaded the plug-in already. */
    void (*load)(const plugin *plugin);
    void (*step)(const plugin *plugin, qc_state *state);
} plugin_form;

struct plugin {
    qcdfr_plugin for_engine;
    const plugin_form *form;
    const char *task_id, *label;
    size_t task_index, code_index;
    json_t *code;             /* Python source, or a shared library in hexadecimal */
    json_t *settings;         /* by name */
    json_t *python;           /* the command that starts a Python process */
    atomic_bool is_confirmed; /* to behave as the job says */
};

extern const plugin_form C_FORM, BLACK_BOX_FORM, PYTHON_FORM;

/* Gives each task that has a user's decoder its plug-in. */
void attach_plugins(job *job);
void free_plugins(job *job);
bool has_plugins(const job *job);

/* NULL if the task's decoder is built in. */
static inline const plugin *plugin_of(const task *task) {
    return (const plugin *)task->decoder.plugin;
}

/* A thread that may have loaded plug-ins calls these last. */
void unload_libraries(void);
void end_python_process(void);
