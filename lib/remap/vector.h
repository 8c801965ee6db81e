/* A vector is remapped as three Cartesian components, which stay smooth across poles and folds. */
#ifndef REMAP_VECTOR_H
#define REMAP_VECTOR_H

#include "remap/remapper.h"

struct remap_vector {
    /* remappers[i][k] leads from the grid of source component i to that of target component k.
     * Components on one grid have the very same remappers. Rotation is linear, so a source
     * component may be left out, with null remappers, to get what the other one contributes. */
    const struct remapper *remappers[2][2];
    ekman_directions from;
    ekman_directions to;
};

/* Collective. Checks the remappers, and makes their bases, and their buffers for a format. */
ekman_status remap_vector_prepare(const struct remap_vector *pair, struct remap_format format);

/* Collective, after that. The format is that of one component, and the sources are never changed.
 * `coverage` is null, or has the shape of the first target. */
ekman_status remap_vector_run(const struct remap_vector *pair, struct remap_format format,
                              const void *const sources[2], void *const targets[2], void *coverage);

#endif
