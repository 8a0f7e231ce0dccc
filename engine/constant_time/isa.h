/* Picks among the tables of functions that a file in kernels/ defines, one an instruction set. */
#pragma once

#include "qcdfr/engine.h"

/* Portable, AVX2 (with PCLMULQDQ) or AVX-512 (as of Ice Lake and Zen 4); never the reference. */
bool qcdfr_ct_is_usable(qcdfr_backend backend);
qcdfr_backend qcdfr_ct_fastest_backend(void);

#define CT_PASTE(name, isa) name##_##isa
#define CT_JOIN(name, isa) CT_PASTE(name, isa)
/* In kernels/: `const type CT_TABLE(name) = {...};` */
#define CT_TABLE(name) CT_JOIN(name, QCDFR_ISA)

#ifdef QCDFR_HAVE_X86_KERNELS
#define CT_TABLES(name) name##_portable, name##_avx2, name##_avx512
#define CT_PICK_USABLE(name, backend)                                                              \
    ((backend) == QCDFR_AVX512 ? &name##_avx512                                                    \
     : (backend) == QCDFR_AVX2 ? &name##_avx2                                                      \
                               : &name##_portable)
#else
#define CT_TABLES(name) name##_portable
#define CT_PICK_USABLE(name, backend) (&name##_portable)
#endif

/* After `extern const type CT_TABLES(name);`, the table for a back end, or NULL if it cannot run.
 */
#define CT_PICK(name, backend) (qcdfr_ct_is_usable(backend) ? CT_PICK_USABLE(name, backend) : NULL)
