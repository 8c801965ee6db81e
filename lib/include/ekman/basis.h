/* Vectors along the sphere are remapped as three Cartesian components, which stay smooth across
 * poles and folds. A basis converts between those and a grid's two. */
#ifndef EKMAN_BASIS_H
#define EKMAN_BASIS_H

#include "exchange.h"
#include "grid.h"

typedef struct ekman_basis ekman_basis;

typedef enum ekman_directions {
    EKMAN_EAST_NORTH = 0,
    EKMAN_ALONG_GRID = 1, /* along a row of a structured grid, and to the left of that */
} ekman_directions;

/* Collective. */
EKMAN_API ekman_status ekman_basis_create(const ekman_grid *grid, ekman_directions directions,
                                          ekman_basis **basis);

EKMAN_API void ekman_basis_destroy(ekman_basis **basis);

/* Local. `u` and `v` have `levels` levels, and `xyz` three times as many, for an exchange to move.
 * Where one component is missing or NaN, all are `missing`.
 *
 * On a staggered grid, pass one of `u` and `v` at a time with its own basis, and null for the
 * other; the two Cartesian fields add up once they are on one grid. */
EKMAN_API ekman_status ekman_basis_to_cartesian(const ekman_basis *basis, ekman_type type,
                                                int levels, ekman_layout layout, double missing,
                                                const void *u, const void *v, void *xyz);
EKMAN_API ekman_status ekman_basis_from_cartesian(const ekman_basis *basis, ekman_type type,
                                                  int levels, ekman_layout layout, double missing,
                                                  const void *xyz, void *u, void *v);

#endif
