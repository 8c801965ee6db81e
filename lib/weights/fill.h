/* Filling gaps. Each pattern of missing cells has a copy plan, cached by its fingerprint. */
#ifndef WEIGHTS_FILL_H
#define WEIGHTS_FILL_H

#include "ekman/fill.h"
#include "grid/cells/grid.h"
#include "plan/exchange.h"

enum {
    FILL_PATTERNS = 256
};

/* The centres of the source or the target. They are NaN for a cell that takes no part. */
struct fill_side {
    const ekman_distribution *distribution;
    vector *centres;
    double *values; /* one level */
};

struct fill_pattern {
    int64_t fingerprint[2];
    ekman_plan *plan; /* to the gaps, in order */
};

struct ekman_fill {
    struct arena *memory;
    ekman_runtime *runtime;
    struct fill_side source;
    struct fill_side target;
    uint8_t *flags; /* which sources have a value, and then which targets need one */
    struct fill_pattern patterns[FILL_PATTERNS];
    size_t made_count;
};

/* Collective. The grids' distributions must last as long as the fill. */
ekman_status fill_create(const ekman_grid *source, const ekman_grid *target, struct arena *owner,
                         ekman_fill **fill);

/* Collective. Gives each missing, unmasked target the nearest valid source of its level. */
ekman_status fill_run(ekman_fill *fill, const struct strided_array *source,
                      const struct strided_array *target, double missing);

#endif
