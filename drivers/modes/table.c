/* Every mode of the runner. */
#include "schedule/mode.h"

extern const mode COUNT_MODE, RACE_MODE, TILT_MODE, TRACE_MODE, ESTIMATE_MODE;

/* The first is the mode of a job that names none. */
static const mode *const MODES[] = {&COUNT_MODE, &RACE_MODE,     &TILT_MODE,
                                    &TRACE_MODE, &ESTIMATE_MODE, NULL};

const mode *choose_mode(job *job) {
    for (const mode *const *each = MODES; *each; each++) {
        job->mode_settings = json_object_get(job->root, (*each)->name);
        if (job->mode_settings) return *each;
    }
    return MODES[0];
}
