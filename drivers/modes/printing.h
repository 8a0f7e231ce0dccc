/* For modes that store nothing: their chunks give text, which rank 0 prints in the units' order. */
#pragma once

#include "schedule/mode.h"

/* The work is the units 0 to count - 1. */
void open_printing(run *run, uint64_t count);
void print_in_order(run *run, const result *arrived);
void close_printing(run *run);
