/* The plans from a domain of one context to a domain of another, over all the coupled ranks. */
#ifndef COUPLE_PLANS_H
#define COUPLE_PLANS_H

#include "couple/coupling.h"
#include "couple/transfer.h"
#include "remap/remapper.h"

/* The ways in which values are sent, in the order in which the receiver applies them. */
enum apply_at {
    APPLY_AT_TARGET, /* as sources, for rows that the receiver computes */
    APPLY_AT_SOURCE, /* as targets that the sender has computed */
    APPLY_COPY,      /* as sources that are the values of targets: in a copy, or to fill gaps */
    APPLY_KINDS
};

struct coupling_plans {
    struct transfer_plan by_kind[APPLY_KINDS];
    ekman_plan *source_rows; /* computes the targets of APPLY_AT_SOURCE locally; null without any */
};

/* Lets the couplings between the same domains share their weights and their plans. */
struct plan_cache {
    ekman_runtime *runtime;
    struct arena *memory;      /* owns the plans */
    struct remap_cache remaps; /* lies in the runtime's scratch arena, as the list does */
    LIST(struct known_plans) known;
};

/* Collective. The sides are on the cache's runtime. If they have no grids, it is a copy. */
ekman_status coupling_plans_find(struct plan_cache *cache, const struct remap_side sides[2],
                                 const struct remap_options *options,
                                 const struct coupling_plans **plans);

/* Collective. Gives the fraction of each of this rank's targets that unmasked sources cover. */
ekman_status coupling_plans_covered_fractions(struct plan_cache *cache,
                                              const struct remap_side sides[2],
                                              struct weight_options options, double *fractions);

#endif
