/* The plans from a domain of one context to a domain of another, over all the coupled ranks. */
#ifndef COUPLE_PLANS_H
#define COUPLE_PLANS_H

#include "couple/coupling.h"
#include "flow/element/element.h"
#include "plan/plan.h"

/* The ways in which values cross, in the order in which they land. */
enum apply_at {
    APPLY_AT_TARGET, /* as sources, for rows that the receiver computes */
    APPLY_AT_SOURCE, /* as targets that the sender has computed */
    APPLY_COPY,      /* as sources that are the values of targets: in a copy, or to fill gaps */
    APPLY_KINDS
};

struct coupling_plans {
    ekman_plan *by_kind[APPLY_KINDS]; /* each may be null */

    /* If there is a lane for finished targets, what computes them. It needs no other rank. */
    ekman_plan *finishing;
};

/* A context's cells, widened to all the coupled ranks. */
struct joint_grid {
    const ekman_distribution *cells;
    struct element domain; /* has the grid, if one is needed; its fingerprint; and an id */
};

/* What ferries are built from, so that couplings between the same domains share the work. */
struct plan_cache {
    ekman_runtime *runtime;
    struct arena *memory; /* of the ferries */
    struct arena *scratch;
    LIST(struct known_weights) weights;
    LIST(struct known_plans) known_plans;
};

/* Collective. If the banks have no grids, it is a copy. */
ekman_status coupling_plans_find(struct plan_cache *cache, const struct coupling *coupling,
                                 const struct joint_grid *source, const struct joint_grid *target,
                                 const struct coupling_plans **plans);

/* Collective. The share of each of this rank's cells of `own` that the unmasked ones of `other`
 * cover. Ranks that hold none may pass null. */
ekman_status coupling_plans_covered_fractions(struct plan_cache *cache,
                                              const struct coupling *coupling,
                                              const struct joint_grid *own,
                                              const struct joint_grid *other,
                                              double *covered_fractions);

#endif
