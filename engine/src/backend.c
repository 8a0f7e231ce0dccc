#include "kernels/kernels.h"

const char *qcdfr_backend_name(qcdfr_backend backend) {
    static const char *const names[] = {"reference", "portable", "avx2", "avx512"};
    return names[backend];
}

const qcdfr_kernels *qcdfr_kernels_for(qcdfr_backend backend) {
#ifdef QCDFR_HAVE_X86_KERNELS
    /* These builtins also check that the OS saves the registers. The features are those that
     * engine/CMakeLists.txt turns on. */
    __builtin_cpu_init();
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("popcnt") &&
                      __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
    const bool avx512 =
        avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw");
    if (backend == QCDFR_AVX2 && avx2) return &qcdfr_kernels_avx2;
    if (backend == QCDFR_AVX512 && avx512) return &qcdfr_kernels_avx512;
#endif
    return backend == QCDFR_PORTABLE ? &qcdfr_kernels_portable : NULL;
}

bool qcdfr_has_fast_permutation(void) {
#ifdef QCDFR_HAVE_X86_KERNELS
    /* Intel's CPUs take three operations for it. */
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_is("amd");
#else
    return false;
#endif
}

bool qcdfr_backend_is_usable(qcdfr_backend backend) {
    return backend == QCDFR_REFERENCE || qcdfr_kernels_for(backend);
}

qcdfr_backend qcdfr_fastest_backend(void) {
    qcdfr_backend backend = QCDFR_AVX512;
    while (!qcdfr_backend_is_usable(backend)) backend--;
    return backend;
}
