#include "plugins/plugins.h"

#include <stdlib.h>
#include <string.h>

#include "plugins/faults.h"

static void prepare(const qcdfr_plugin *for_engine) {
    const plugin *self = (const plugin *)for_engine;
    self->form->load(self);
}

static void step(const qcdfr_plugin *for_engine, qc_state *state, uint64_t trial) {
    const plugin *self = (const plugin *)for_engine;
    enter_user_code(self, trial, qc_iteration(state));
    self->form->step(self, state);
    leave_user_code();
}

static void list_numbers(plugin *self) {
    qcdfr_plugin_setting *numbers = zeroed(json_object_size(self->settings), sizeof *numbers);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(self->settings, name, value) {
        const double number = json_is_true(value) ? 1 : json_number_value(value);
        numbers[self->for_engine.setting_count++] = (qcdfr_plugin_setting){name, number};
    }
    self->for_engine.settings = numbers;
}

static const qcdfr_plugin *parse_plugin(json_t *job, json_t *described, const task *task,
                                        size_t index) {
    const qcdfr_code *code = &task->population.code;
    const char *kind = task->decoder.name;
    plugin *self = zeroed(1, sizeof *self);
    *self = (plugin){.task_id = task->id, .task_index = index};
    json_t *all_code = NULL;
    json_int_t code_index = 0;
    unpack(job, "{so so}", "plugin_code", &all_code, "python", &self->python);
    unpack(described, "{sI so ss}", "code", &code_index, "settings", &self->settings, "label",
           &self->label);
    self->code = json_array_get(all_code, self->code_index = (size_t)code_index);
    if (!json_is_string(self->code))
        fail(EXIT_BAD_INPUT, "the job file is malformed: a decoder lacks its code");
    self->form = strcmp(kind, "python") == 0 ? &PYTHON_FORM
                 : strcmp(kind, "c") == 0    ? &C_FORM
                                             : &BLACK_BOX_FORM;
    self->for_engine =
        (qcdfr_plugin){.code = {(int)code->n0, (int)code->r, (int)code->d, (int)code->t,
                                (int)(code->n0 * code->r), (int)code->noise},
                       .prepare = prepare,
                       .step = step,
                       .refuse = report_fault};
    list_numbers(self);
    return &self->for_engine;
}

void attach_plugins(job *job) {
    for (size_t i = 0; i < job->task_count; i++) {
        json_t *task = json_array_get(json_object_get(job->root, "tasks"), i);
        json_t *described = json_object_get(json_object_get(task, "decoder"), "plugin");
        if (described)
            job->tasks[i].decoder.plugin = parse_plugin(job->root, described, job->tasks + i, i);
    }
}

void free_plugins(job *job) {
    for (size_t i = 0; i < job->task_count; i++) {
        const qcdfr_plugin *each = job->tasks[i].decoder.plugin;
        if (each) free((void *)each->settings);
        free((void *)each);
    }
}

bool has_plugins(const job *job) { return json_object_get(job->root, "plugin_code"); }
