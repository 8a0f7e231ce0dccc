/* Instances of the tilted law at which a plan looks for failures. The decoder has a say in the
 * strength alone, so they can rank many decoders. */
#pragma once

#include <stdio.h>

#include "rare/particle.h"

/* Follows one band of a plan up, and prints `rounds` instances of each chain, as `print_instance`
 * does. Returns the work that this took, in decodings. */
double print_hard_instances(instance_space *space, const char *tilt_name, json_t *band,
                            generator random, uint32_t rounds, FILE *output);
