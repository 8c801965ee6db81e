/* One step from a space to another: a remapping, a subset, a reduction... */
#ifndef FLOW_TRANSFORM_TRANSFORM_H
#define FLOW_TRANSFORM_TRANSFORM_H

#include "flow/element/field_grid.h"
#include "flow/element/registry.h"
#include "remap/remapper.h"

struct transform {
    const struct config_node *node; /* <zoom_domain> and its like */
    const struct field_grid *from;
    const struct field_grid *to;
    const char *coordinate; /* the id of a field on `from` that it needs too, or null */

    /* Once it is bound: */
    bool communicates;         /* the same on all ranks */
    uint64_t fingerprint;      /* of what it does, whatever the ranks */
    struct remapper *remapper; /* null unless it is an <interpolate_domain> */

    /* The rest is the atlas's own. */
    const struct transform_kind *kind;
    const struct element *source;    /* the element that it changes; null if it adds one */
    int slot;                        /* where the new one is in `to` */
    struct axis_gather *axis_gather; /* for spaces whose spread element is an axis */
    void *state;                     /* of its kind */
};

/* Applies it to a field in Ekman's own form (plan/array_view.h). If it communicates it is
 * collective, and the caller has just agreed that no rank has failed. */
ekman_status transform_run(struct transform *transform, const double *source,
                           const double *coordinate, double *target);

/* Collective. A bound domain as a remapper's source or target. The label is in the scratch arena.
 */
ekman_status transform_remap_side(struct grid_registry *registry, const struct element *domain,
                                  struct remap_side *side);

#endif
