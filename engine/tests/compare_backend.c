/* compare_backend NAME|fastest ROUNDS [TRIALS]: rounds of chosen codes, and then random trials. It
 * exits with 77, "skipped", if this CPU lacks the back end. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compare.h"

static void print(const char *text) { fputs(text, stdout); }

int main(int argc, char **argv) {
    const uint32_t rounds = argc == 3 || argc == 4 ? (uint32_t)strtoul(argv[2], NULL, 10) : 0;
    const uint32_t trials = argc == 4 ? (uint32_t)strtoul(argv[3], NULL, 10) : 0;
    for (qcdfr_backend backend = QCDFR_PORTABLE; rounds && backend <= QCDFR_AVX512; backend++) {
        const bool is_fastest = backend == qcdfr_fastest_backend();
        const char *name = qcdfr_backend_name(backend);
        if (strcmp(argv[1], name) != 0 && !(is_fastest && strcmp(argv[1], "fastest") == 0))
            continue;
        if (qcdfr_backend_is_usable(backend))
            return !backend_equals_reference(backend, rounds, print) ||
                   (argc == 4 && !random_trials_equal_reference(backend, trials, print));
        printf("%s: skipped, because this CPU lacks its instructions\n", name);
        return 77;
    }
    fputs("usage: compare_backend portable|avx2|avx512|fastest ROUNDS [TRIALS]\n", stderr);
    return 2;
}
