/* What the methods that interpolate to a point have in common: each target's centre is located in
 * the source, and only one that lies in a cell gets links. */
#ifndef WEIGHTS_LOCATE_TARGETS_H
#define WEIGHTS_LOCATE_TARGETS_H

#include "grid/search/search_mesh.h"
#include "weights/cell_loop.h"
#include "weights/method.h"
#include "weights/zonal_stencil.h"

/* A cell that touches a corner, and in which direction from there its centre lies. */
struct corner_cell {
    double bearing;
    int32_t cell;
};

/* One thread's current target, and where in the source it lies. */
struct located_target {
    struct cell_loop_thread *thread;
    int64_t target;
    double lon;
    double lat;
    vector point;

    /* These are set for a zonal source. */
    const struct zonal *zonal;
    struct axis_point row;

    /* These are set for a source that is a mesh. */
    const struct search_mesh *searched;
    struct search_cell cell; /* the located one */
    bool cell_is_nearest;    /* it is known that no other has a nearer centre */
    struct bvh_search search;
    int32_t nearby_of; /* the cell that `nearby` is for */
    id_list nearby;
    LIST(struct corner_cell) around;
};

typedef ekman_status point_function(struct located_target *located);

struct point_method {
    point_function *on_zonal;
    point_function *on_mesh;
    double reach;     /* how far around the located cell `on_mesh` looks, in its diagonals */
    bool by_distance; /* `on_mesh` does not need the area of that cell */
};

/* Collective. Calls the method for each target whose centre lies in a source cell. */
ekman_status locate_targets(const ekman_grid *source, const ekman_grid *target,
                            const struct point_method *method, ekman_weights *weights);

/* Makes `located->nearby` the cells near the located one. */
ekman_status locate_nearby(struct located_target *located, double reach);

#endif
