/* A transform is one step from a grid to another, such as a remapping, a subset or a reduction. */
#ifndef FLOW_TRANSFORM_TRANSFORM_H
#define FLOW_TRANSFORM_TRANSFORM_H

#include "flow/element/field_grid.h"
#include "flow/element/registry.h"
#include "remap/remapper.h"

struct transform {
    const struct config_node *node; /* <zoom_domain> and its like */
    const struct field_grid *from;
    const struct field_grid *to;
    const char *coordinate; /* the id of a coordinate field on `from`, or null */

    /* These are known once it is set up. */
    bool communicates;         /* the same on all ranks */
    uint64_t fingerprint;      /* of what it does, on any decomposition */
    struct remapper *remapper; /* null unless it is an <interpolate_domain> */

    /* The rest is only for flow/transform/ and flow/resolve/. */
    const struct transform_kind *kind;
    const struct element *source;    /* the element that it changes; null if it adds one */
    int slot;                        /* where the new one is in `to` */
    struct axis_gather *axis_gather; /* null unless a grid has a distributed axis */
    void *state;                     /* of its kind */
};

/* Applies a transform to plain arrays (plan/array_view.h). If it communicates, the call is
 * collective, and the caller has just agreed that no rank has failed. */
ekman_status transform_run(struct transform *transform, const double *source,
                           const double *coordinate, double *target);

/* Collective. Makes a domain a remapper's source or target. The label is in the scratch arena. */
ekman_status transform_remap_side(struct grid_registry *registry, const struct element *domain,
                                  struct remap_side *side);

#endif
