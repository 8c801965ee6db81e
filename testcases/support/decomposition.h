/* Decomposing cells over the ranks. Every rank draws the whole decomposition, and keeps its part.
 */
#ifndef SUPPORT_DECOMPOSITION_H
#define SUPPORT_DECOMPOSITION_H

#include "support/harness.h"

/* The ranks that get cells. In a job of one rank, every group is that rank. */
enum rank_group {
    GROUP_ALL,
    GROUP_LOWER_HALF,
    GROUP_UPPER_HALF,
    GROUP_FIRST,
    GROUP_LAST,
    GROUP_KINDS,
};

/* With all members zero, the cells are in blocks on all ranks. */
struct decomposition_spec {
    enum rank_group group;
    bool scattered;
    double left_out; /* the chance that a cell has no owner */
    double masked;   /* the chance that a cell or a copy is masked */
    double copied;   /* the chance that a cell has halo copies, of which two may share a rank */
};

/* One rank's cells. */
struct local_cells {
    int size; /* of the index space */
    int count;
    int64_t *indices;
    int first[2]; /* the corner of a tile, where the cells are one */
    int extents[2];
    uint8_t *flags;
    bool *readable; /* by global index: some rank owns it unmasked */
    ekman_distribution *distribution;
};

struct decomposition_spec random_decomposition(void);

/* Collective. */
struct local_cells decompose_cells(ekman_runtime *runtime, int size,
                                   struct decomposition_spec decomposition);

/* Collective. Blocks on the test's runtime, with these flags by global index, or none. */
struct local_cells decompose_blocks(int size, const uint8_t *flags);

/* This rank's part of a global array of `width` values a cell. Null gives null. */
double *local_cells_pick(const struct local_cells *local, const double *global, int width);

#endif
