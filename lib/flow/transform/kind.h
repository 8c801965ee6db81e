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
typedef ekman_status cut_function(struct atlas *atlas, struct element *element);

/* `check` is local, and runs both when a transform is outlined and when it is bound. `bind` is
 * collective. */
typedef ekman_status transform_function(struct atlas *atlas, struct transform *transform);

/* The fields have every axis whole, so that only a domain has cells. */
typedef ekman_status run_function(struct transform *transform, const double *source,
                                  const double *coordinate, double *target);

struct transformation {
    const char *name;
    enum element_kind from;
    enum element_kind to;
    const char *options; /* the attributes that decide its result */
    bool keeps_items;    /* its target is always cut from its source, of the same kind */
    bool needs_options;
    bool is_over_ranks; /* it combines what the ranks hold of one element */

    measure_function *measure; /* these two are null if its target is never cut */
    cut_function *cut;
    transform_function *check; /* may be null */
    transform_function *bind;
    run_function *run;
};

/* Between spaces that differ only in names, in scalars, in masks or in which ranks hold what. */
extern const struct transformation TRANSFORMATION_RENAMING;

/* By a node's name and its parent's; null if there is none such. */
const struct transformation *transformation_of(const struct config_node *node);

/* Whether the target on `node` is cut from the source, or else described by the node. */
bool transformation_cuts(const struct transformation *kind, const struct config_node *node);

/* The id of the field that a transformation needs too, or null. */
const char *transformation_coordinate(const struct config_node *node);

/* Appends the transform that is like `draft`, which is made if there is none yet. */
ekman_status transform_outline(struct atlas *atlas, const struct transform *draft,
                               transform_list *steps);

/* Collective. */
ekman_status transform_bind(struct atlas *atlas, struct transform *transform);

static inline const struct element *transform_target(const struct transform *transform)
{
    return transform->to->elements[transform->slot];
}

/* Brings some cells to every rank, and makes them the items of an axis (flow/transform/allgather_axis.c). */
struct gathering;

/* Collective. */
ekman_status gathering_create(struct arena *arena, const ekman_distribution *cells,
                              const run_list *wanted, int32_t count, struct extents extents,
                              struct gathering **gathering);
ekman_status gathering_run(const struct gathering *gathering, const double *source, double *target);

/* Collective. Gives a transform a detour, if either of its spaces has a spread axis. */
ekman_status detour_bind(struct arena *arena, struct transform *transform);
run_function detour_run;

/* flow/transform/subset_element.c. A *profile* is the axis that remains of a domain. */
measure_function window_measure, reorder_measure, levels_measure, inverse_measure, profile_measure;
cut_function window_cut, reorder_cut, levels_cut, inverse_cut, profile_cut;

/* A reduction removes its direction, and an extraction keeps it. */
bool profile_is_along_i(const struct config_node *node);
ekman_status profile_check(const struct transform *transform);

/* flow/transform/subset_values.c. */
transform_function position_check, row_check;
transform_function pick_bind, position_bind, duplicate_bind, row_bind, renaming_bind;
run_function pick_run, row_run, renaming_run;

/* flow/transform/reduce.c. */
transform_function reduce_check, reduce_domain_check, reduce_ranks_check;
transform_function reduce_domain_bind, reduce_axis_bind, reduce_ranks_bind;
run_function reduce_cells_run, reduce_axis_run;

/* flow/transform/interpolate_axis.c and flow/transform/interpolate_domain.c. */
transform_function vertical_check, vertical_bind, horizontal_check, horizontal_bind;
run_function vertical_run, horizontal_run;

#endif
