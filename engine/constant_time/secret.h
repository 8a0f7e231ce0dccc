/* Choices made by masks in place of branches, and the marks by which Valgrind follows secrets. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#if __has_include(<valgrind/memcheck.h>)
#include <valgrind/memcheck.h>
#else
#define VALGRIND_MAKE_MEM_DEFINED(memory, bytes) 0
#define VALGRIND_MAKE_MEM_UNDEFINED(memory, bytes) 0
#endif

/* Outside Valgrind these do nothing. Each ct_reveal in the library is a deliberate leak. */
static inline void ct_mark_secret(const void *memory, size_t bytes) {
    (void)VALGRIND_MAKE_MEM_UNDEFINED(memory, bytes);
}
static inline void ct_reveal(const void *memory, size_t bytes) {
    (void)VALGRIND_MAKE_MEM_DEFINED(memory, bytes);
}

/* Hides what the compiler knows of a value, so that it cannot turn a mask back into a branch. */
static inline uint64_t ct_opaque(uint64_t value) {
    __asm__("" : "+r"(value));
    return value;
}

/* A mask is all ones for true, and 0 for false. */
static inline uint64_t ct_mask_of_bit(uint64_t bit) { return ct_opaque(-(bit & 1)); }
static inline uint64_t ct_is_zero(uint64_t a) { return ct_mask_of_bit((~a & (a - 1)) >> 63); }
static inline uint64_t ct_is_equal(uint64_t a, uint64_t b) { return ct_is_zero(a ^ b); }
static inline uint64_t ct_is_less(uint32_t a, uint32_t b) {
    return ct_mask_of_bit(ct_opaque((uint64_t)a - b) >> 63);
}
static inline uint64_t ct_select(uint64_t mask, uint64_t if_true, uint64_t if_false) {
    return if_false ^ (mask & (if_true ^ if_false));
}
