/* A distribution is a decomposition: the global indices of each rank's cells, in array order. */
#ifndef EKMAN_DISTRIBUTION_H
#define EKMAN_DISTRIBUTION_H

#include <stdint.h>

#include "runtime.h"

typedef struct ekman_distribution ekman_distribution;

/* A cell without flags is owned by its rank and is not masked. */
enum ekman_cell_flag {
    EKMAN_CELL_MASKED = 1, /* never read as a source; missing as a target */
    EKMAN_CELL_COPY = 2,   /* a halo cell: never read as a source; written as a target */
};

/* Collective. This rank holds `count` cells, possibly none, and position i of its arrays is the
 * cell `indices[i]`, in [0, global_size). `flags` holds ekman_cell_flag bits for each, or is null.
 *
 * Two owners of one index are an error. An index that no rank owns acts as a masked one. A rank
 * holds fewer than 2^31 cells. */
EKMAN_API ekman_status ekman_distribution_create(ekman_runtime *runtime, int64_t global_size,
                                                 int64_t count, const int64_t *indices,
                                                 const uint8_t *flags,
                                                 ekman_distribution **distribution);

/* Collective. Does the same for the `count` consecutive indices that begin at `first`. */
EKMAN_API ekman_status ekman_distribution_create_block(ekman_runtime *runtime, int64_t global_size,
                                                       int64_t first, int64_t count,
                                                       const uint8_t *flags,
                                                       ekman_distribution **distribution);

EKMAN_API void ekman_distribution_destroy(ekman_distribution **distribution);

/* Local. These return the number of global indices, and the number of cells on this rank. */
EKMAN_API int64_t ekman_distribution_global_size(const ekman_distribution *distribution);
EKMAN_API int64_t ekman_distribution_count(const ekman_distribution *distribution);

/* Local. Writes the global index of each of this rank's cells. */
EKMAN_API ekman_status ekman_distribution_indices(const ekman_distribution *distribution,
                                                  int64_t *indices);

#endif
