/* Dealing cells out to the ranks. Every rank draws the whole deal, and keeps its own hand. */
#ifndef SUPPORT_DEAL_H
#define SUPPORT_DEAL_H

#include "support/harness.h"

/* With one rank, each of these is that rank. */
enum rank_group {
    GROUP_ALL,
    GROUP_LOWER_HALF,
    GROUP_UPPER_HALF,
    GROUP_FIRST,
    GROUP_LAST,
    GROUP_KINDS,
};

/* All zeros is blocks on all ranks. */
struct deal {
    enum rank_group group;
    bool scattered;
    double left_out; /* the chance that a cell has no owner */
    double masked;   /* the chance that a cell or a copy is masked */
    double copied;   /* the chance that a cell has halo copies, of which two may share a rank */
};

struct hand {
    int size; /* of the index space */
    int count;
    int64_t *indices;
    uint8_t *flags;
    bool *readable; /* by global index: some rank owns it unmasked */
    ekman_distribution *distribution;
};

struct deal deal_at_random(void);

/* Collective. */
struct hand deal_cells(ekman_runtime *runtime, int size, struct deal deal);

/* Collective. Blocks on the test's runtime, with these flags by global index, or none. */
struct hand deal_blocks(int size, const uint8_t *flags);

/* This rank's part of a global array of `width` values a cell. Null gives null. */
double *deal_values(const struct hand *hand, const double *global, int width);

#endif
