#pragma once

#include "particle.h"

/* Sets the particle's ending and its scores. */
void decode_and_score(instance_space *space, particle *p);
