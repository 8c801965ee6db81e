/* The extent of a network of scattered points, such as stations: its convex hull, and the size up
 * to which a gap between its points belongs to it. */
#ifndef GRID_SEARCH_NETWORK_H
#define GRID_SEARCH_NETWORK_H

#include "comm/runtime.h"
#include "grid/cells/mesh.h"

enum {
    NETWORK_SIDES = 32
};

/* A polygon around the source points, with sides in evenly spaced directions. */
struct network_hull {
    int count;                    /* 0 if the points do not lie well within one hemisphere */
    vector inward[NETWORK_SIDES]; /* the unit normals of the sides */
};

/* Collective. */
ekman_status network_find_hull(ekman_runtime *runtime, const struct mesh *points,
                               struct network_hull *hull);

/* Collective. Finds the radius, as a chord, of the largest gap that belongs to the network. `radii`
 * are those of the points' Voronoi cells, which end near the hull. */
ekman_status network_find_reach(ekman_runtime *runtime, const struct mesh *points,
                                const double *radii, double *reach);

/* Collective. Finds whether all the source points lie on one parallel or on one meridian. */
ekman_status network_is_one_line(ekman_runtime *runtime, const struct mesh *points, bool *is_line);

#endif
