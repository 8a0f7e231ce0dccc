/* The comparison on a machine without an operating system, and the little C library it needs. */
#include "compare.h"
#include "kernels/kernels.h"

/* In place of the other kernels: Bochs loads at most 512 KiB. */
const qcdfr_kernels qcdfr_kernels_portable, qcdfr_kernels_avx2;

enum { CONSOLE_PORT = 0xe9, SHUTDOWN_PORT = 0x8900, HEAP = 0x1000000 };

static char *heap_top = (char *)HEAP; // NOLINT(performance-no-int-to-ptr)
static void *last_kept;
static size_t live_blocks;

void *memset(void *to, int byte, size_t count) {
    void *cursor = to;
    __asm__ volatile("rep stosb" : "+D"(cursor), "+c"(count) : "a"(byte) : "memory");
    return to;
}

void *memcpy(void *to, const void *from, size_t count) {
    void *cursor = to;
    __asm__ volatile("rep movsb" : "+D"(cursor), "+S"(from), "+c"(count) : : "memory");
    return to;
}

void *memmove(void *to, const void *from, size_t count) {
    if (to <= from) return memcpy(to, from, count);
    while (count--) ((volatile char *)to)[count] = ((const char *)from)[count];
    return to;
}

int memcmp(const void *a, const void *b, size_t count) {
    for (const unsigned char *x = a, *y = b; count--; x++, y++)
        if (*x != *y) return *x - *y;
    return 0;
}

void *memchr(const void *bytes, int byte, size_t count) {
    for (const uint8_t *at = bytes; count--; at++)
        if (*at == (uint8_t)byte) return (void *)at;
    return NULL;
}

int strcmp(const char *a, const char *b) {
    for (; *a && *a == *b; a++) b++;
    return *a - *b;
}

/* The first block lives throughout; all others are gone at the end of each case. */
void *calloc(size_t count, size_t size) {
    void *block = heap_top;
    heap_top += (count * size + 63) / 64 * 64;
    if (!live_blocks++) last_kept = heap_top;
    return memset(block, 0, count * size);
}

void free(void *block) {
    if (block && --live_blocks == 1) heap_top = last_kept;
}

/* What hardened compilers call; the emulator needs none of their checks. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void __stack_chk_fail(void) { __builtin_trap(); }
void *__memcpy_chk(void *to, const void *from, size_t count) { return memcpy(to, from, count); }
void *__memset_chk(void *to, int byte, size_t count) { return memset(to, byte, count); }
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void write_to_port(uint16_t port, const char *text) {
    for (; *text; text++) __asm__ volatile("outb %0, %1" : : "a"(*text), "d"(port));
}

static void print(const char *text) { write_to_port(CONSOLE_PORT, text); }

__attribute__((section(".entry"))) void entry(void) {
    const bool passed =
        qcdfr_fastest_backend() == QCDFR_AVX512 && backend_equals_reference(QCDFR_AVX512, 1, print);
    print(passed ? "emulated comparison passed\n" : "emulated comparison failed\n");
    write_to_port(SHUTDOWN_PORT, "Shutdown");
}
