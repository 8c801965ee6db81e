/* Gaussian latitudes: the nodes of Gauss-Legendre quadrature. */
#ifndef GRID_CELLS_GAUSS_H
#define GRID_CELLS_GAUSS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    GAUSS_MAX_ROWS = 16384 /* 1.2 km; the work grows with the square */
};

/* Writes `count` latitudes from north to south, and count + 1 edges that give each row an area in
 * proportion to its quadrature weight, so that integrals agree with a spectral model's own. */
void gauss_latitudes(int32_t count, double *latitudes, double *edges);

/* Whether latitudes, in either order, are the Gaussian ones to within a fiftieth of a row. */
bool gauss_matches(int32_t count, const double *latitudes);

#endif
