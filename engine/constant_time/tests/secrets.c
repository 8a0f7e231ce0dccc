#include "secrets.h"

#include <stdio.h>
#include <stdlib.h>

#include "backends.h"

static unsigned expected_reports;

void fail(const char *what, const char *problem) {
    fprintf(stderr, "%s: %s\n", what, problem);
    exit(1);
}

void expect_secret(const char *what, const void *result, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) {
        unsigned char undefined_bits = 0;
        (void)VALGRIND_GET_VBITS((const char *)result + i, &undefined_bits, 1);
        if (undefined_bits) return;
    }
    fail(what, "no secret reached the result");
}

void expect_leak(const char *what, void (*call)(void *), void *context) {
    const unsigned before = VALGRIND_COUNT_ERRORS;
    call(context);
    const unsigned reports = VALGRIND_COUNT_ERRORS - before;
    if (!reports) fail(what, "the leak went unnoticed");
    expected_reports += reports;
    printf("%s: caught\n", what);
}

int main(void) {
    if (!RUNNING_ON_VALGRIND) fail("this test", "must run under valgrind");
    for (qcdfr_backend backend = QCDFR_PORTABLE; backend <= QCDFR_AVX512; backend++) {
        if (!can_test(backend)) continue;
        use_secrets(backend);
        if (VALGRIND_COUNT_ERRORS != expected_reports)
            fail(qcdfr_backend_name(backend), "a branch or an address depends on a secret");
        printf("%s: checked\n", qcdfr_backend_name(backend));
    }
    return 0;
}
