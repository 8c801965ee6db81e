/* What the methods that interpolate to a point have in common: each target's centre is located in
 * the source, and only one that lies in a cell gets links. */
#ifndef WEIGHTS_LOCATE_TARGETS_H
#define WEIGHTS_LOCATE_TARGETS_H

#include "grid/search/search_mesh.h"
#include "weights/method.h"
#include "weights/cell_loop.h"
#include "weights/zonal_stencil.h"

/* A cell that touches a corner, and in which direction from there its centre lies. */
struct spoke {
    double bearing;
    int32_t cell;
};

/* One thread's current target, and where in the source it lies. */
struct probe {
    struct sweeper *sweeper;
    int64_t target;
    double lon;
    double lat;
    vector point;

    /* For a zonal source. */
    const struct zonal *zonal;
    struct tick row;

    /* For a mesh. */
    const struct patch *patch;
    struct patch_cell cell; /* the located one */
    bool cell_is_nearest;   /* it is known that no other has a nearer centre */
    struct tree_search search;
    int32_t nearby_of; /* the cell that `nearby` is for */
    id_list nearby;
    LIST(struct spoke) fan;
};

typedef ekman_status probe_function(struct probe *probe);

struct probe_method {
    probe_function *on_zonal;
    probe_function *on_mesh;
    double reach;     /* how far around the located cell `on_mesh` looks, in its diagonals */
    bool by_distance; /* it has no use for the area of that cell */
};

/* Collective. */
ekman_status probe_targets(const ekman_grid *source, const ekman_grid *target,
                           const struct probe_method *method, ekman_weights *weights);

/* Makes `probe->nearby` the cells near the located one. */
ekman_status probe_find_nearby(struct probe *probe, double reach);

#endif
