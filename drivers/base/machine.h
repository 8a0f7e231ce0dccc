/* What this process runs on. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { CPU_MASK_WORDS = 64 };

typedef struct {
    uint64_t words[CPU_MASK_WORDS];
} cpu_mask;

void describe_cpu(char *text, size_t size);
/* All zero where the system does not tell. */
cpu_mask allowed_cpus(void);
/* How many copies of this program a launcher says that it started, and the variable that says so.
 */
long launched_copies(const char **variable);
