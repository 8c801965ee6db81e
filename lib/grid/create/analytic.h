/* Meshes that cover the globe, made from their size alone. Each call is collective. */
#ifndef GRID_CREATE_ANALYTIC_H
#define GRID_CREATE_ANALYTIC_H

#include "grid/cells/grid.h"

/* Six faces of `side` x `side` cells of equal angle, as one list. */
ekman_status analytic_cubed_sphere(ekman_runtime *runtime, struct arena *owner, int64_t side,
                                   ekman_grid **grid);

/* An icosahedron with a vertex on each pole, its triangles cut in four `bisections` times. */
ekman_status analytic_icosahedral(ekman_runtime *runtime, struct arena *owner, int64_t bisections,
                                  ekman_grid **grid);

/* Longitudes and latitudes up to 65 N, then a cap with two poles, at 80 E and 100 W. */
ekman_status analytic_tripolar(ekman_runtime *runtime, struct arena *owner, int64_t columns,
                               int64_t rows, ekman_grid **grid);

#endif
