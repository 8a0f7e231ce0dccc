/* The errors' counters stand out too little, so that few are flipped. This is the waterfall, and it
 * needs only the statistics that every tilt has. The pilot starts from the mean contrast, and its
 * fit turns that into hiding errors where the decoder has a sharp threshold. */
#include "tilt.h"

const tilt_kind LOW_CONTRAST_TILT = {
    .name = "low-contrast", .first_weights = {[CONTRAST] = -1, [SQUARED_CONTRAST] = -0.08}};
