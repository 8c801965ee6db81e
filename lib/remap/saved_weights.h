/* Getting a remapper's weights: they are computed, or kept in a file that cannot go stale. */
#ifndef REMAP_SAVED_WEIGHTS_H
#define REMAP_SAVED_WEIGHTS_H

#include "remap/options.h"

/* Collective. Both sides have grids. */
ekman_status saved_weights_get(const struct remap_side sides[2],
                               const struct weight_options *options, struct arena *owner,
                               ekman_weights **weights);

#endif
