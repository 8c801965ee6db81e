/* The table of transformations, and what their families share. */
#ifndef FLOW_TRANSFORM_KIND_H
#define FLOW_TRANSFORM_KIND_H

#include "flow/element/registry.h"
#include "flow/transform/transform.h"
#include "plan/exchange.h"

/* Local. Finds the sizes of an element that is a subset of another, and checks the subset, as far
 * as the sizes of the source are known. */
typedef ekman_status measure_function(struct element *element);

/* Collective. Gives an element that is a subset its cells or values. */
typedef ekman_status subset_function(struct grid_registry *registry, struct element *element);

/* `check` is local, and runs both when a transform is resolved and when it is set up. `set_up` is
 * collective. */
typedef ekman_status transform_function(struct grid_registry *registry,
                                        struct transform *transform);

/* No axis of the fields is distributed here, so only a domain has cells. */
typedef ekman_status run_function(struct transform *transform, const double *source,
                                  const double *coordinate, double *target);

struct transform_kind {
    const char *name;
    enum element_kind from;
    enum element_kind to;
    const char *options; /* the attributes that decide its result */
    bool keeps_items;    /* its target is always a subset of its source */
    bool needs_options;
    bool is_over_ranks; /* it combines what the ranks hold of one element */

    measure_function *measure; /* these two are null if its target is never a subset */
    subset_function *subset;
    transform_function *check; /* may be null */
    transform_function *set_up;
    run_function *run;
};

/* A renaming leads between grids that differ only in names, scalars, masks or decomposition. */
extern const struct transform_kind TRANSFORM_KIND_RENAMING;

/* Finds the kind by the names of a node and its parent. It is null if there is none. */
const struct transform_kind *transform_kind_of(const struct config_node *node);

/* Whether the target on `node` is a subset of the source. If not, the node describes it. */
bool transform_kind_is_subset(const struct transform_kind *kind, const struct config_node *node);

/* The id of the coordinate field that a transformation needs, or null. */
const char *transform_kind_coordinate(const struct config_node *node);

/* Appends the transform that is like `prototype`, which is made if there is none yet. */
ekman_status transform_resolve(struct grid_registry *registry, const struct transform *prototype,
                               transform_list *steps);

/* Collective. */
ekman_status transform_setup(struct grid_registry *registry, struct transform *transform);

/* Whether a transform is an <interpolate_domain>. */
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

/* Collective. If either grid of a transform has a distributed axis, arranges to gather that axis
 * before the transform and to distribute it again afterwards. */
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
