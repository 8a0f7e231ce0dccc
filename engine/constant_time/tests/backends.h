#pragma once

#include <stdio.h>

#include "isa.h"

/* Whether a test can use this back end here. If it cannot, the test's output says so. */
static inline bool can_test(qcdfr_backend backend) {
    if (!qcdfr_ct_is_usable(backend))
        printf("%s: skipped, because this CPU or emulator lacks its instructions\n",
               qcdfr_backend_name(backend));
    return qcdfr_ct_is_usable(backend);
}
