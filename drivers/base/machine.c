#include "base/machine.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

void describe_cpu(char *text, size_t size) {
    struct utsname system;
    snprintf(text, size, "%s", uname(&system) == 0 ? system.machine : "unknown");
    FILE *cpuinfo = fopen("/proc/cpuinfo", "r");
    if (!cpuinfo) return;
    char line[256];
    while (fgets(line, sizeof line, cpuinfo)) {
        const char *value = strstr(line, ": ");
        if (!value || strncmp(line, "model name", strlen("model name")) != 0) continue;
        snprintf(text, size, "%.*s", (int)strcspn(value + 2, "\n"), value + 2);
        break;
    }
    fclose(cpuinfo);
}

cpu_mask allowed_cpus(void) {
    cpu_mask mask = {{0}};
#ifdef __linux__
    sched_getaffinity(0, sizeof mask, (cpu_set_t *)&mask);
#endif
    return mask;
}

long launched_copies(const char **variable) {
    static const char *const sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE",
                                        "SLURM_STEP_NUM_TASKS", NULL};
    /* The first that is set belongs to the innermost launcher. */
    for (const char *const *name = sizes; *name; name++) {
        const char *value = getenv(*name);
        *variable = *name;
        if (value) return strtol(value, NULL, 10);
    }
    return 1;
}
