/* The table of transformations, and what their families share. */
#ifndef FLOW_TRANSFORM_KIND_H
#define FLOW_TRANSFORM_KIND_H

#include "flow/element/registry.h"
#include "flow/transform/transform.h"
#include "plan/exchange.h"

/* Finds the sizes of an element that is cut from another, and checks the cut, as far as the sizes
 * of the source are known. Local. */
typedef ekman_status measure_function(struct element *element);

/* Collective. Gives such an element its cells or values. */
typedef ekman_status subset_function(struct grid_registry *registry, struct element *element);

/* `check` is local, and runs both when a transform is outlined and when it is bound. `set_up` is
 * collective. */
typedef ekman_status transform_function(struct grid_registry *registry,
                                        struct transform *transform);

/* The fields have every axis whole, so that only a domain has cells. */
typedef ekman_status run_function(struct transform *transform, const double *source,
                                  const double *coordinate, double *target);

struct transform_kind {
    const char *name;
    enum element_kind from;
    enum element_kind to;
    const char *options; /* the attributes that decide its result */
    bool keeps_items;    /* its target is always cut from its source, of the same kind */
    bool needs_options;
    bool is_over_ranks; /* it combines what the ranks hold of one element */

    measure_function *measure; /* these two are null if its target is never cut */
    subset_function *subset;
    transform_function *check; /* may be null */
    transform_function *set_up;
    run_function *run;
};

/* Between spaces that differ only in names, in scalars, in masks or in which ranks hold what. */
extern const struct transform_kind TRANSFORM_KIND_RENAMING;

/* By a node's name and its parent's; null if there is none such. */
const struct transform_kind *transform_kind_of(const struct config_node *node);

/* Whether the target on `node` is cut from the source, or else described by the node. */
bool transform_kind_is_subset(const struct transform_kind *kind, const struct config_node *node);

/* The id of the field that a transformation needs too, or null. */
const char *transform_kind_coordinate(const struct config_node *node);

/* Appends the transform that is like `draft`, which is made if there is none yet. */
ekman_status transform_resolve(struct grid_registry *registry, const struct transform *draft,
                               transform_list *steps);

/* Collective. */
ekman_status transform_setup(struct grid_registry *registry, struct transform *transform);

/* Whether it is an <interpolate_domain>. */
bool transform_remaps(const struct transform *transform);

static inline const struct element *transform_target(const struct transform *transform)
{
    return transform->to->elements[transform->slot];
}

/* Brings some cells to every rank, and makes them the items of an axis
 * (flow/transform/allgather_axis.c). */
struct allgather_axis;

/* Collective. */
ekman_status allgather_axis_create(struct arena *arena, const ekman_distribution *cells,
                                   const run_list *wanted, int32_t count, struct extents extents,
                                   struct allgather_axis **allgather);
ekman_status allgather_axis_run(const struct allgather_axis *allgather, const double *source,
                                double *target);

/* Collective. Gives a transform a detour, if either of its spaces has a spread axis. */
ekman_status axis_gather_setup(struct arena *arena, struct transform *transform);
run_function axis_gather_run;

/* flow/transform/subset_element.c. A *profile* is the axis that remains of a domain. */
measure_function window_measure, reorder_measure, levels_measure, inverse_measure, profile_measure;
subset_function window_subset, reorder_subset, levels_subset, inverse_subset, profile_subset;

/* A reduction removes its direction, and an extraction keeps it. */
bool profile_is_along_i(const struct config_node *node);
ekman_status profile_check(const struct transform *transform);

/* flow/transform/subset_values.c. */
transform_function position_check, row_check;
transform_function subset_values_setup, position_setup, duplicate_setup, row_setup, renaming_setup;
run_function subset_values_run, row_run, renaming_run;

/* flow/transform/reduce.c. */
transform_function reduce_check, reduce_domain_check, reduce_ranks_check;
transform_function reduce_domain_setup, reduce_axis_setup, reduce_ranks_setup;
run_function reduce_cells_run, reduce_axis_run;

/* flow/transform/interpolate_axis.c and flow/transform/interpolate_domain.c. */
transform_function interpolate_axis_check, interpolate_axis_setup, interpolate_domain_check,
    interpolate_domain_setup;
run_function interpolate_axis_run, interpolate_domain_run;

#endif
