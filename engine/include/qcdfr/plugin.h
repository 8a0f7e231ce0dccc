/* Makes a decoder kind of a user's function, which works through the public header qcdfr.h. Point a
 * qcdfr_spec at one of these, and qcdfr_decoder_new gives a decoder like any other. Only
 * qcdfr_decoder_copy_state cannot be used on it. */
#pragma once

#define QC_INSIDE_QCDFR
#include "qcdfr.h"
#include "qcdfr/engine.h"

typedef struct {
    const char *name;
    double value;
} qcdfr_plugin_setting;

typedef struct qcdfr_plugin {
    /* The task's own, also where an estimate decodes errors of another weight. */
    qc_code code;
    const qcdfr_plugin_setting *settings;
    size_t setting_count;
    /* Called on the thread that will decode, whenever a decoder is made. */
    void (*prepare)(const struct qcdfr_plugin *plugin);
    void (*step)(const struct qcdfr_plugin *plugin, qc_state *state, uint64_t trial);
    /* Reports a bad argument to a function of qcdfr.h. It does not return. */
    void (*refuse)(const char *format, ...) __attribute__((format(printf, 1, 2), noreturn));
} qcdfr_plugin;
