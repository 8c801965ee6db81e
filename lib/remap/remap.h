/* All that takes slices from one source grid to the target. NaN is the missing value throughout. */
#ifndef REMAP_REMAP_H
#define REMAP_REMAP_H

#include "grid/connect/basis.h"
#include "weights/fill.h"

struct remap_settings {
    bool sums;           /* in place of a mean */
    double min_coverage; /* negative for the rule's own */
    bool fills;
};

struct remap {
    struct arena *memory;
    const ekman_grid *source;
    struct remap_settings settings;
    ekman_plan *plan;
    ekman_plan
        *duplicates; /* fetches the duplicates of this rank's cells; null if there are none */
    ekman_fill *fill;
    ekman_basis *bases[2];    /* by directions, where vectors need them */
    bool conserves;           /* its method keeps integrals */
    ekman_exchange *exchange; /* the one that was last used */
};

/* Collective. All but the plan, which needs no geometry, and comes next. */
ekman_status remap_create(const ekman_grid *source, const ekman_grid *target,
                          struct remap_settings settings, struct remap **remap);
ekman_status remap_plan(struct remap *remap, const ekman_weights *weights,
                        const ekman_grid *target);

/* Collective. A file may leave any of a cell's duplicates missing, so each cell that is missing
 * takes the value of its first duplicate that is not. */
ekman_status remap_merge_duplicates(const struct remap *remap, const struct strided_array *source);

/* Collective. `coverage` is shaped as the target, or null. Levels are slowest. */
ekman_status remap_run(struct remap *remap, const struct strided_array *source,
                       const struct strided_array *target, void *coverage);

#endif
