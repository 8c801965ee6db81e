/* One rank's cells of a global index space, with the tables that find them. */
#ifndef PLAN_DISTRIBUTION_H
#define PLAN_DISTRIBUTION_H

#include "comm/directory.h"
#include "ekman/distribution.h"

/* The limit is low enough that an index times a small number cannot overflow. */
#define DISTRIBUTION_MAX_CELLS ((int64_t)1 << 48)

/* The value of each run is the position of its first cell in this rank's arrays. */
struct ekman_distribution {
    struct arena *memory;
    ekman_runtime *runtime;
    int64_t global_size;
    int32_t count;                /* 0 on an empty rank, whose lists are empty too */
    const uint8_t *flags;         /* ekman_cell_flag bits by position; null if none is set */
    run_list order;               /* every cell, by position */
    struct index_owners by_index; /* every cell, by global index */
    run_list readable;            /* a table of the owned, unmasked cells */
    struct directory directory;
};

/* Collective. `order` lists this rank's cells, with their positions as values. */
ekman_status distribution_create(ekman_runtime *runtime, struct arena *owner, int64_t global_size,
                                 const run_list *order, const uint8_t *flags,
                                 ekman_distribution **distribution);

ekman_status distribution_create_block(ekman_runtime *runtime, struct arena *owner,
                                       int64_t global_size, int64_t first, int64_t count,
                                       const uint8_t *flags, ekman_distribution **distribution);

/* Collective. Creates a distribution of the same cells with none masked. */
ekman_status distribution_without_mask(const ekman_distribution *distribution, struct arena *owner,
                                       ekman_distribution **unmasked);

/* Collective. Finds whether both have the same cells, order and flags on every rank. */
ekman_status distribution_compare(const ekman_distribution *a, const ekman_distribution *b,
                                  bool *same);

/* Finds this rank's block when `global_size` cells are distributed evenly, in whole rows of
 * `row_length` if there are enough rows. Fails if the block has 2^31 cells or more. */
ekman_status distribution_even_block(ekman_runtime *runtime, int64_t global_size,
                                     int64_t row_length, struct run *block);

/* Collective. Creates a distribution in which the ranks hold nearly equal blocks. */
ekman_status distribution_create_even(ekman_runtime *runtime, struct arena *owner,
                                      int64_t global_size, ekman_distribution **distribution);

/* Returns this rank's cells of a distribution that has one block on each rank. */
static inline struct run distribution_block(const ekman_distribution *distribution)
{
    return distribution->order.count > 0 ? distribution->order.items[0] : (struct run){0};
}

/* Returns the global index of the cell at `position`. */
int64_t distribution_index(const ekman_distribution *distribution, int32_t position);

static inline uint8_t distribution_flags(const ekman_distribution *distribution, int32_t position)
{
    return distribution->flags != NULL ? distribution->flags[position] : 0;
}

#endif
