#include "modes/printing.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t next_unit;
    LIST(result *) waiting; /* for the results of lower units */
} printer;

void open_printing(run *run, uint64_t count) {
    span_list all = {0};
    APPEND(all, (span){0, count});
    add_backlog(&run->queue, all);
    run->state = zeroed(1, sizeof(printer));
}

void print_in_order(run *run, const result *arrived) {
    printer *printer = run->state;
    const size_t bytes = sizeof *arrived + arrived->output_bytes;
    APPEND(printer->waiting, memcpy(resized(NULL, bytes, 1), arrived, bytes));
    for (size_t i = printer->waiting.count; i-- > 0;) {
        result *next = printer->waiting.at[i];
        if (next->chunk.units.first != printer->next_unit) continue;
        fwrite(next->output, 1, next->output_bytes, standard_output());
        printer->next_unit = next->chunk.units.end;
        printer->waiting.at[i] = printer->waiting.at[--printer->waiting.count];
        free(next);
        i = printer->waiting.count;
    }
    fflush(standard_output());
}

void close_printing(run *run) {
    printer *printer = run->state;
    for (size_t i = 0; i < printer->waiting.count; i++) free(printer->waiting.at[i]);
    free((void *)printer->waiting.at);
    free(printer);
}
