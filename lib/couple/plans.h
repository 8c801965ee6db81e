/* The plans from a domain of one context to a domain of another, over all the coupled ranks. */
#ifndef COUPLE_PLANS_H
#define COUPLE_PLANS_H

#include "couple/coupling.h"
#include "flow/element/element.h"
#include "plan/plan.h"

/* The ways in which values cross, in the order in which they land. */
enum lane {
    LANE_ROWS,     /* as sources, for rows that the receiver computes */
    LANE_FINISHED, /* as targets that the sender has computed */
    LANE_COPIES,   /* as sources that are the values of targets: in a copy, or to fill gaps */
    LANES
};

struct ferry {
    ekman_plan *lanes[LANES]; /* each may be null */

    /* If there is a lane for finished targets, what computes them. It needs no other rank. */
    ekman_plan *finishing;
};

/* A context's cells, widened to all the coupled ranks. */
struct bank {
    const ekman_distribution *cells;
    struct element domain; /* has the grid, if one is needed; its fingerprint; and an id */
};

/* What ferries are built from, so that couplings between the same domains share the work. */
struct yard {
    ekman_runtime *runtime;
    struct arena *memory; /* of the ferries */
    struct arena *scratch;
    LIST(struct known_weights) weights;
    LIST(struct known_ferry) ferries;
};

/* Collective. If the banks have no grids, it is a copy. */
ekman_status ferry_find(struct yard *yard, const struct coupling *coupling,
                        const struct bank *source, const struct bank *target,
                        const struct ferry **ferry);

/* Collective. The share of each of this rank's cells of `own` that the unmasked ones of `other`
 * cover. Ranks that hold none may pass null. */
ekman_status ferry_measure_shares(struct yard *yard, const struct coupling *coupling,
                                  const struct bank *own, const struct bank *other, double *shares);

#endif
