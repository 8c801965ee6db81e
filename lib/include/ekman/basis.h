/* A basis converts between a vector's two components on a grid and three Cartesian components,
 * which stay smooth across poles and folds and so can be remapped. A remapper does this itself. */
#ifndef EKMAN_BASIS_H
#define EKMAN_BASIS_H

#include "exchange.h"
#include "grid.h"

typedef struct ekman_basis ekman_basis;

typedef enum ekman_directions {
    EKMAN_EAST_NORTH = 0,
    EKMAN_ALONG_GRID = 1, /* along a row of a structured grid, and 90 degrees to the left of it */
} ekman_directions;

/* Collective. `directions` says where the two components point. */
EKMAN_API ekman_status ekman_basis_create(const ekman_grid *grid, ekman_directions directions,
                                          ekman_basis **basis);

EKMAN_API void ekman_basis_destroy(ekman_basis **basis);

/* Local. `u` and `v` have `levels` levels, and `xyz` has three times as many. Where one component
 * is `missing` or NaN, all results are `missing`.
 *
 * On a staggered grid, pass one of `u` and `v` at a time with its own basis, and null for the
 * other. Add the two Cartesian fields once they are on the same grid. */
EKMAN_API ekman_status ekman_basis_to_cartesian(const ekman_basis *basis, ekman_type type,
                                                int levels, ekman_layout layout, double missing,
                                                const void *u, const void *v, void *xyz);
EKMAN_API ekman_status ekman_basis_from_cartesian(const ekman_basis *basis, ekman_type type,
                                                  int levels, ekman_layout layout, double missing,
                                                  const void *xyz, void *u, void *v);

#endif
